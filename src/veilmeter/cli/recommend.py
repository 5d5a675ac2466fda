from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def recommend(
    result: Annotated[
        Path, Argument(metavar="RESULT", help="The output folder of evaluate or faces.")
    ],
    max_risk: Annotated[
        float | None,
        Option(metavar="R", help="The highest risk, at its upper end. [default: chance + 0.1]"),
    ] = None,
    max_detail: Annotated[
        float | None, Option(metavar="D", help="The highest detail in any box.")
    ] = None,
    min_protection: Annotated[float | None, Option(metavar="P", help="The lowest mean P.")] = None,
    min_utility: Annotated[float | None, Option(metavar="U", help="The lowest mean U.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Give the most useful measured setting within the limits.

    Exits with 1 if no setting meets them.
    """
    from veilmeter.api.recommend import recommend

    answer = recommend(
        result,
        max_risk=max_risk,
        max_detail=max_detail,
        min_protection=min_protection,
        min_utility=min_utility,
    )
    print(answer.to_json().rstrip() if as_json else answer)
    if answer.setting is None:
        raise Exit(1)
