"""The page of a faces result: the risk first, then Korshunov's figures."""

from collections.abc import Sequence

from veilmeter.attacks import ATTACKERS
from veilmeter.core.grouping import grouped
from veilmeter.core.options.measuring import RecommendOptions
from veilmeter.jobs.recommend import recommend
from veilmeter.reporting import faces_plots as plots
from veilmeter.reporting.faces_findings import findings, misleading
from veilmeter.reporting.page import Page, counted, listed
from veilmeter.reporting.recommendation import draw_recommendation
from veilmeter.reporting.tables import decimal
from veilmeter.results.base import Table
from veilmeter.results.faces import FacesResult, FacesRow

#: Further sweeps are in the tables, but get no plots of their own.
PLOTTED_SWEEPS = 9
#: How many settings share a plot of CMC curves or of face sizes.
PLOTTED_SETTINGS = 6
_RISK = (
    "The share of probes that the best recogniser and attacker name rightly at the first try, from "
    "the box alone. A determined attacker may do better."
)
_PUBLISHED = (
    "The same from the whole picture as apply would write it, with its margin. Hair, clothes and "
    "setting count too, so it is never less than the risk."
)


def draw(result: FacesResult, page: Page) -> None:
    info, sweeps = result.face_set, plots.sweeps(result)[:PLOTTED_SWEEPS]
    ran = [each.name for each in result.recognizers if not each.skipped]
    page.title = f"Who is still recognised in {info.name}"
    probes = counted(info.probes_filtered, result.singular, result.subject)
    page.subtitle = (
        f"{counted(len(result.summary) - 1, 'setting')} on {probes} "
        f"of {counted(info.people_probed, 'person', 'people')}, attacked with {', '.join(ran)}"
    )
    draw_recommendation(page, recommend(result, RecommendOptions()))
    page.section("What was found")
    page.findings(findings(result))
    known = [ATTACKERS[name] for name in result.attackers if name in ATTACKERS]
    risks = [*[("Published risk", _PUBLISHED)] * result.has_surroundings, ("Risk", _RISK)]
    page.facts([*risks, *((each.name, each.meaning) for each in known)])
    _risk(page, result)
    _sweeps(page, result, sweeps)
    _ranks_and_sizes(page, result)
    _tables(page, result)
    _face_set(page, result)


def _risk(page: Page, result: FacesResult) -> None:
    page.section("Risk")
    if result.has_surroundings:
        page.figure(
            {"published-risk": plots.published_risk(result)},
            "A point for each setting. No filter of the face goes below the level of the "
            "surroundings, which is that of the pictures with every face blacked out.",
        )
    page.figure(
        {
            f"risk-by-{score}": plots.risk_against(result, score)
            for score in plots.AGAINST
            if result.detectors or score != "detection"
        },
        "A point for each setting. A good one has a low risk, and keeps U or detection high. If P "
        "told the risk, the points would fall from left to right; if D did, they would rise.",
    )


def _sweeps(page: Page, result: FacesResult, sweeps: Sequence[plots.Series]) -> None:
    if not sweeps:
        return
    if not result.detectors:
        page.section("Each sweep")
        page.figure(
            {f"attackers-{n}": plots.attackers(result, each) for n, each in enumerate(sweeps, 1)},
            "Each attacker's best recogniser. The band is the risk's 95% interval.",
        )
        return
    page.section(
        "Each sweep",
        "The first three plots of each sweep are those of Korshunov and colleagues, whose attacker "
        "is naive: intelligibility loss is the fall in detection, and privacy gain the fall in a "
        "recogniser's rank-1. The fourth shows each attacker's best recogniser. The risk is its "
        "highest curve, and the band the risk's 95% interval.",
    )
    for number, sweep in enumerate(sweeps, 1):
        floor = (
            " Today's OpenCV skips windows of very low contrast, so Viola-Jones loses a masked "
            "face sooner than in the paper."
            if sweep.name == "mask" and "viola-jones" in result.detectors
            else ""
        )
        page.figure(
            {
                f"detection-{number}": plots.detection(result, sweep),
                f"recognition-{number}": plots.recognition(result, sweep),
                f"loss-and-gains-{number}": plots.loss_and_gains(result, sweep),
                f"attackers-{number}": plots.attackers(result, sweep),
            },
            f"{sweep.name}. Dashed lines and figures in brackets are the clear levels. The loss is "
            f"that of {result.detectors[0]}.{floor}",
        )


def _telling_rows(result: FacesResult) -> list[FacesRow]:
    """Clear faces, the most misleading setting, other tools, and each filter at its best."""
    filters = grouped(result.summary[1:], lambda row: row.filter).values()
    best = [min(rows, key=lambda row: (row.risk, row.utility)) for rows in filters]
    best.sort(key=lambda row: row.origin != "protected")
    rows = {row.setting: row for row in (*misleading(result)[:1], *best)}
    return [result.clear, *list(rows.values())[:PLOTTED_SETTINGS]]


def _ranks_and_sizes(page: Page, result: FacesResult) -> None:
    rows = _telling_rows(result)
    page.section(f"Ranks and {result.singular} sizes")
    figures = ("risk", "detection") if result.detectors else ("risk",)
    across = plots.SIZED_BY[result.subject]
    page.figure(
        {
            "cmc-naive": plots.cmc(result, rows, naive=True),
            "cmc": plots.cmc(result, rows, naive=False),
        },
        "Cumulative match curves: how often the right person is on a short list. Each filter is "
        "shown at its lowest risk, with the recogniser that is best at rank 1.",
    )
    sizes = [plots.size_name(size) for size in result.face_sizes]
    if len(sizes) > 1:
        page.figure(
            {f"{y}-by-face-size": plots.by_size(result, rows, y) for y in figures},
            f"A size in pixels hides less of a larger {result.singular}. "
            "Bands with few probes are noisy.",
        )
    else:
        page.text(f"All probes have {sizes[0]} pixels {across}, so sizes are not compared.")
    with page.folded(f"Every setting by {result.singular} size"):
        header = ["Setting"] + [f"{y}, {size} px" for size in sizes for y in ("Risk", "Detected")]
        lines = [
            [row.setting]
            + [decimal(x) for each in row.by_size for x in (each.risk, each.detection)]
            for row in result.summary
        ]
        title = f"Risk{result.clear.mark} and detection by the pixels {across}"
        page.table(Table(header, lines, title), "face-sizes")


def _tables(page: Page, result: FacesResult) -> None:
    page.section("All settings")
    whole = result.has_surroundings
    header = ["Setting", *["Published risk"] * whole, f"Risk{result.clear.mark}"]
    header += [*result.attackers, "End to end", "TAR"]
    lines = [
        [row.setting, *[decimal(row.risk_published, row.risk_published_interval)] * whole]
        + [decimal(row.risk, row.risk_interval)]
        + [decimal(row.best_of(attacker)) for attacker in result.attackers]
        + [decimal(x) for x in (row.risk_end_to_end, _best_tar(row), row.detection)]
        + [decimal(x) for x in (row.protection, row.utility, row.detail)]
        for row in sorted(result.summary, key=_safest_first)
    ]
    title = "Settings, from the lowest risk to the highest"
    verification = (
        f"TAR is the best true accept rate when {100 * result.far:g}% of impostors are accepted."
        if result.far
        else "The set is too small for verification (TAR)."
    )
    page.table(
        Table([*header, "Detected", "P", "U", "D"], lines, title),
        "risk",
        note=f"Chance is {result.chance:.3f}. Brackets hold the 95% interval. End to end counts "
        f"the faces that the detector missed, left clear. {verification}",
    )
    with page.folded("Every recogniser and attacker"):
        for figure, title in (("rank1", "Rank-1"), ("tar", "TAR")):
            header = [f"{each.recognizer} {each.attacker}" for each in result.clear.recognition]
            lines = [
                [row.setting] + [decimal(getattr(each, figure)) for each in row.recognition]
                for row in result.summary
            ]
            page.table(Table(["Setting", *header], lines, title), figure)


def _safest_first(row: FacesRow) -> tuple[float, ...]:
    return round(row.risk_published or 0, 6), round(row.risk, 6), -row.utility


def _best_tar(row: FacesRow) -> float | None:
    return max((each.tar for each in row.recognition if each.tar is not None), default=None)


def _face_set(page: Page, result: FacesResult) -> None:
    info = result.face_set
    unseen = "Only the box was attacked: hair, clothes and setting can give a person away too. "
    page.section(
        f"The {result.subject}",
        unseen * (result.subject == "faces" and not result.has_surroundings)
        + "Where a person's pictures share clothes, light and background, that helps any attacker.",
    )
    eyes = "{0:.0f} to {2:.0f} pixels, with median {1:.0f}"
    facts = {
        "Layout": info.layout,
        "Gallery": f"{counted(info.gallery, 'picture')} of {info.people:,} people",
        "Probes": f"{info.probes:,}, of which {info.probes_filtered:,} were found and filtered",
        "Between the eyes": eyes.format(*info.eye_distance) if info.eye_distance else "",
        "Left out": "; ".join(f"{count:,} as {cause}" for cause, count in info.left_out.items()),
        "16-bit window": " to ".join(map(str, info.window or ())),
        "Detectors": listed(result.detectors) if result.detectors else "",
        "Recognisers": listed(each.name for each in result.recognizers if not each.skipped),
        "Not run": ", ".join(each.name for each in result.recognizers if each.skipped),
    }
    page.facts((term, value) for term, value in facts.items() if value)
