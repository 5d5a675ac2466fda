"""What several commands take besides their options: inputs, outputs and how to print."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Footage = Annotated[
    Path, Argument(help="A video, a still, a MOT sequence, or a nested folder of those.")
]
Sources = Annotated[
    list[Path],
    Argument(
        metavar="SOURCE...",
        help="Videos, images, image folders, MOT sequences, folders of those sequences, "
        "or TOML manifests.",
    ),
]
BoxFiles = Annotated[
    list[Path] | None,
    Option(
        "--boxes",
        metavar="FILE",
        help="A box file, or a folder of them named like the footage. Repeatable: all count for "
        "one source, and several sources take one each.",
    ),
]
OutFolder = Annotated[
    Path | None,
    Option("-o", "--out", metavar="DIR", help="Write the result and the report into this folder."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, in place of the table.")]
