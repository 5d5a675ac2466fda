from pathlib import Path
from typing import Annotated

from typer import Option

from veilmeter.cli import options
from veilmeter.cli.printing import print_result


def demo(
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The output folder.")] = Path(
        "veilmeter-demo"
    ),
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
) -> None:
    """Evaluate a short built-in clip and write its report.

    The first run also compiles the kernels, which are then kept.
    """
    from veilmeter.api.demo import demo

    print_result(demo(out, overwrite=overwrite, jobs=jobs, progress=True), out, as_json)
