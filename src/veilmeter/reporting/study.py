"""The page of a rating study."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from veilmeter.core.grouping import grouped
from veilmeter.reporting.agreement import agreement_table, agreement_words
from veilmeter.reporting.figures import INK, Look, Panel, label, looks
from veilmeter.reporting.page import Page, counted, listed, rich
from veilmeter.reporting.sweep import LABELS
from veilmeter.reporting.tables import MISSING, decimal
from veilmeter.results.base import Table
from veilmeter.results.study import CLEAR, ClipRow, Opinion, StudyResult

_EXCLUDED = {
    "attention": "failed an attention check",
    "no rating": "stopped before rating a clip",
    "kurtosis": "rejected by the kurtosis rule",
    "scripted": "scripted",
}
#: Clips in one panel of bars.
_CLIPS = 6
#: Names along the axis, each with an opinion of each setting.
_Groups = Sequence[tuple[str, Mapping[str, Opinion]]]


def draw(result: StudyResult, page: Page) -> None:
    kept = sum(not rater.excluded for rater in result.raters)
    noun = "scripted rater" if result.scripted else "rater"
    settings = {row.setting: row.filter for row in result.filters}
    page.title = "Rating study" + " (scripted votes)" * result.scripted
    page.subtitle = (
        f"{counted(len(settings), 'setting')} on "
        f"{counted(len({row.clip for row in result.summary}), 'clip')}, "
        f"rated from 0 to 5 by {counted(kept, noun)}"
    )
    if result.scripted:
        page.callout(
            "Scripted votes",
            "No person cast these votes.",
            "They came from a program. They show that the study works, and nothing about privacy.",
            tone="warning",
        )
    page.section("What was found")
    page.findings(_findings(result))
    # A filter keeps its usual look, unless it has several settings to tell apart.
    uses = Counter(settings.values())
    names = {setting: name if uses[name] == 1 else setting for setting, name in settings.items()}
    by_name = looks(names.values())
    styles = {setting: by_name[name] for setting, name in names.items()}
    mark = " (scripted)" * result.scripted
    for question, rows in grouped(result.summary, lambda row: row.question).items():
        _opinions(page, result, question, rows, styles, mark)
    _agreement(page, result, styles, mark)
    _recognition(page, result, mark)
    _raters(page, result, mark)


def _findings(result: StudyResult) -> Iterator[str]:
    who = "The script" if result.scripted else "Raters"
    for question, rows in grouped(result.filters, lambda row: row.question).items():
        rated = [row for row in rows if row.mos is not None]
        if not rated:
            yield rich("<b>No {} rating is left after screening.</b>", question)
            continue
        first, *rest = sorted(rated, key=lambda row: -(row.mos or 0))
        best, second = first.mos_interval, rest[0].mos_interval if rest else None
        clear_lead = not rest or (best and second and best[0] > second[1])
        yield rich(
            "<b>{} rated <code>{}</code>{} for {}{}:</b> {} of 5{}.",
            who,
            first.setting,
            " highest" if rest else "",
            question,
            "" if clear_lead else ", though by too little to be sure",
            decimal(first.mos),
            rich(", against {}", listed(f"{decimal(r.mos)} for {r.setting}" for r in rest))
            if rest
            else "",
        )
    for test in result.agreement:
        if (test.first, test.second, test.over) == ("privacy", "protection", "settings"):
            yield from agreement_words(test, "The privacy ratings", "P")
    filtered = [row for row in result.recognition if row.setting != CLEAR]
    if named := [row for row in filtered if row.rank1_interval[0] > row.chance]:
        yield rich(
            "<b>{} still picked the right person more often than chance</b> under {}.",
            who,
            listed(f"{row.setting} ({row.rank1:.0%} against {row.chance:.0%})" for row in named),
        )
    elif filtered:
        yield rich(
            "<b>These line-ups show no recognition above chance, which does not prove "
            "anonymity:</b> the rate may be as high as {}, and a machine may do better.",
            f"{max(row.rank1_interval[1] for row in filtered):.0%}",
        )


def _score(opinion: Opinion | None) -> str:
    return decimal(opinion.mos, opinion.mos_interval) if opinion else MISSING


def _opinions(
    page: Page,
    result: StudyResult,
    question: str,
    rows: Sequence[ClipRow],
    styles: Mapping[str, Look],
    mark: str,
) -> None:
    page.section(f"{question.title()} ratings")
    overall = {row.setting: row for row in result.filters if row.question == question}
    clips: _Groups = [
        (clip, {row.setting: row for row in group})
        for clip, group in grouped(rows, lambda row: row.clip).items()
    ]
    skills = {
        skill: {row.setting: row for row in group if row.question == question}
        for skill, group in grouped(result.by_skill, lambda row: row.skill).items()
    }
    panels = {
        f"{question}-by-clip{at // _CLIPS + 1 if at else ''}": _bars(
            f"By clip{mark}", question, clips[at : at + _CLIPS], styles
        )
        for at in range(0, len(clips), _CLIPS)
    }
    groups: _Groups = [("all", overall), *skills.items()]
    panels[f"{question}-by-skill"] = _bars(f"By skill{mark}", question, groups, styles)
    page.figure(panels, "Mean opinion scores, with 95% intervals by Student's t.")
    lines = [
        [setting, str(row.raters), _score(row), *(_score(s.get(setting)) for s in skills.values())]
        for setting, row in overall.items()
    ]
    header = ["Setting", "Raters", "All", *(skill.capitalize() for skill in skills)]
    title = f"Mean opinion of {question} over all clips, by the raters' skill{mark}."
    page.table(Table(header, lines, title), question)
    lines = [
        [
            row.clip,
            row.setting,
            _score(row),
            decimal(row.mos_unscreened),
            decimal(row.model_score, row.model_score_interval),
            *(decimal(getattr(row, score)) for score in LABELS),
        ]
        for row in rows
    ]
    header = ["Clip", "Setting", "MOS", "Unscreened", "Model", "P", "U", "D"]
    page.table(
        Table(header, lines, f"Mean opinion of {question} for each clip and setting{mark}."),
        f"{question}-clips",
        note="Unscreened keeps the raters that the kurtosis rule rejects. Model keeps them too, "
        "removes each rater's bias, and weights them by their consistency.",
    )


def _bars(
    title: str,
    question: str,
    groups: _Groups,
    styles: Mapping[str, Look],
) -> Panel:
    """Plot mean ratings as bars (Nawaz's Fig. 6), with markers that tell them apart in grey."""
    panel = Panel(title, "", f"Mean {question} rating")
    panel.description = f"{title}: mean {question} ratings"
    step = min(0.7 / len(styles), 0.18)
    for place, (setting, look) in enumerate(styles.items()):
        offset = (place - (len(styles) - 1) / 2) * step
        for x, (_, opinions) in enumerate(groups):
            if (opinion := opinions.get(setting)) and opinion.mos is not None:
                at, ends = [x + offset], [opinion.mos_interval]
                panel.axes.bar(at, opinion.mos, step * 0.85, color=look.colour, alpha=0.25)
                panel.curve(label(setting), look, at, [opinion.mos], ends, linestyle="", ms=4.5)
    width = 48 // len(groups)
    names = [label(name, 2 * width) for name, _ in groups]
    folded = [f"{name[:width]}\n{name[width:]}".strip() for name in names]
    panel.axes.set_xticks(range(len(groups)), folded, color=INK, size=7)
    panel.axes.set(xlim=(-0.55, len(groups) - 0.45), ylim=(-0.1, 5.15))
    panel.axes.grid(False, axis="x")
    return panel


def _agreement(page: Page, result: StudyResult, styles: Mapping[str, Look], mark: str) -> None:
    page.section("Ratings against the scores")
    rows = [row for row in result.summary if row.question == "privacy"]
    groups, panels = grouped(rows, lambda row: row.setting), {}
    for score, name in LABELS.items():
        panel = Panel(f"Privacy against {score}{mark}", name, "Mean privacy rating")
        points = {key: [(getattr(r, score), r.mos) for r in own] for key, own in groups.items()}
        panel.scatter(points, styles, ms=5)
        panel.axes.set_ylim(-0.2, 5.2)
        panels[f"privacy-against-{score}"] = panel
    page.figure(panels, "A point for each clip and setting.")
    agreement_table(page, result.agreement, f"Rank correlation of ratings and scores{mark}.")


def _recognition(page: Page, result: StudyResult, mark: str) -> None:
    if not result.recognition:
        return
    page.section(
        "Recognition",
        "Each trial showed one filtered picture and a line-up of clear ones, of which one was "
        "another picture of the same person. Chance is one in the number of candidates from that "
        "person's scene.",
    )
    lines = [
        [
            "unfiltered" if row.setting == CLEAR else row.setting,
            *map(str, (row.trials, row.right, row.trials - row.right - row.cannot_tell)),
            str(row.cannot_tell),
            decimal(row.rank1, row.rank1_interval),
            decimal(row.chance),
        ]
        for row in result.recognition
    ]
    header = ["Setting", "Trials", "Right", "Wrong", "Cannot tell", "Rank-1", "Chance"]
    page.table(
        Table(header, lines, f"How often the right person was picked{mark}."),
        "recognition",
        note="Cannot tell earns chance. Wilson's 95% intervals take the trials as independent, so "
        "they are somewhat too narrow.",
    )


def _raters(page: Page, result: StudyResult, mark: str) -> None:
    reasons = Counter(rater.excluded for rater in result.raters if rater.excluded)
    left_out = [f"{count} {_EXCLUDED[reason]}" for reason, count in reasons.items()]
    page.section(
        "Raters",
        rich(
            "{} joined. Left out: {}.",
            counted(len(result.raters), "rater"),
            listed(left_out) if left_out else "none",
        ),
    )
    if modelled := [rater for rater in result.raters if rater.bias is not None]:
        panel = Panel(f"Raters{mark}", "Bias (points)", "Inconsistency (points)")
        for skill, look in looks(rater.skill for rater in modelled).items():
            alike = [rater for rater in modelled if rater.skill == skill]
            x, y = [rater.bias or 0 for rater in alike], [rater.inconsistency for rater in alike]
            panel.curve(skill, look, x, y, linestyle="", markevery=None, ms=4.5)
        panel.axes.set_ylim(bottom=0)
        page.figure(
            {"raters": panel},
            "Bias is how much higher than the panel a rater scores privacy; inconsistency is the "
            "spread that is left.",
        )
    lines = [
        [
            str(rater.rater),
            rater.skill,
            "yes" if rater.finished else "no",
            str(rater.checks_failed),
            decimal(rater.bias),
            decimal(rater.inconsistency),
            _EXCLUDED[rater.excluded] if rater.excluded else "",
        ]
        for rater in result.raters
    ]
    header = ["Rater", "Skill", "Finished", "Checks failed", "Bias", "Inconsistency", "Left out"]
    with page.folded("Each rater"):
        page.table(Table(header, lines, f"Each rater{mark}."))
