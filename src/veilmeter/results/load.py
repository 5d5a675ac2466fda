"""Opens a stored result of any kind."""

import json
from importlib import import_module
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from veilmeter.core.errors import InputError
from veilmeter.results.base import FORMAT, Result

KINDS = ("evaluate", "faces", "apply", "audit", "study")


def load_result(path: str | PathLike[str]) -> Result:
    """Open a `result.json`, the output folder that holds one, or a manifest of `apply`.

    Raises:
        InputError: the file is missing, damaged, or from a newer Veilmeter.

    Examples:
        >>> _ = veilmeter.evaluate(frames, boxes=boxes, filters="blank", out="scores")
        >>> [row["setting"] for row in veilmeter.load_result("scores").rows()]
        ['blank']
    """
    file = Path(path, Result.FILE) if Path(path).is_dir() else Path(path)
    try:
        stored = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{error.strerror}. Give a run's output folder.", file) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not a whole result.json ({error}).", file) from error
    if not isinstance(stored, dict) or stored.get("kind") not in KINDS:
        raise InputError(f"is not a result of {', '.join(KINDS)}.", file)
    if stored.get("format") != FORMAT:
        raise InputError(
            f"has format {stored.get('format')!r}, and this Veilmeter reads format {FORMAT}. "
            "Upgrade Veilmeter.",
            file,
        )
    kind = stored["kind"]
    model: type[Result] = getattr(
        import_module(f"veilmeter.results.{kind}"), f"{kind.title()}Result"
    )
    try:
        result = model.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"is damaged at {field}: {first['msg']}.", file) from error
    result.attach(file.parent)
    return result
