"""JSON, checked against the shape that a reader expects."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from veilmeter.annotations.limits import MAX_PIXEL
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import MAX_FRAME

Shape = TypeVar("Shape")
FrameNumber = Annotated[int, Field(ge=0, le=MAX_FRAME)]
Measure = Annotated[float, Field(ge=-MAX_PIXEL, le=MAX_PIXEL, allow_inf_nan=False)]


def parse_json(text: str, path: Path) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        cause = f"the JSON is damaged or truncated ({error}). Export it again."
        raise InputError(cause, path) from None


def shaped(data: Any, shape: type[Shape], path: Path) -> Shape:
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
        raise InputError(f"at {place.lstrip('.')}: {fault['msg']}. Mend it.", path) from None
