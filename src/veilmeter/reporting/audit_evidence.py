"""The parts of an audit's report that make it a record to file: who decided what, and on what."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from veilmeter.reporting.page import Page, counted, listed, rich
from veilmeter.results.audit import AuditResult, FileAudit, Sighting, frame_list, runs

#: The page stays light: `result.json` holds the rest.
MOST_ENTRIES, MOST_RUNS = 200, 6
#: What it is about, its frames, and the note or decision.
_Entry: TypeAlias = tuple[str, str, str]
_QUESTIONS = {
    "exposed": "An exposed target",
    "doubt": "An audit's doubt",
    "faceless": "A person with no face",
    "gap": "A gap in a track",
    "end": "The end of a track",
    "weak": "A weak find",
}
_ANSWERS = {
    "cover": "Covered",
    "keep": "Kept visible",
    "dismiss": "Dismissed",
    "fine": "Left as it is",
}


def draw_record(result: AuditResult, page: Page) -> None:
    """When, by whom and with what the audit was made, and of which files."""
    page.section("Record")
    page.facts(_facts(result))


def draw_decisions(result: AuditResult, page: Page) -> None:
    """Who is visible by consent, each doubt with its decision, and a review's other answers."""
    accepted = result.settings.get("accept")
    waived = isinstance(accepted, list) and "doubtful" in accepted
    undecided = "Waived with all others, by --accept doubtful" if waived else "Open"
    lists: dict[str, Callable[[FileAudit], Iterator[_Entry]]] = {
        "Visible by consent": _consents,
        "Doubts": partial(_doubts, undecided=undecided),
        "Answers in the review": _answers,
    }
    page.section("Consent and doubts", "Frames and pixels are those of the original.")
    for title, entries_of in lists.items():
        entries = [
            rich("{}{}, {}. {}", f"{file.name}: " * result.batch, *entry)
            for file in result.files
            for entry in entries_of(file)
        ]
        page.text(rich("<b>{}</b>{}", title, "" if entries else ": none."))
        if entries[MOST_ENTRIES:]:
            entries[MOST_ENTRIES:] = [
                rich("And {} more, in result.json.", len(entries) - MOST_ENTRIES)
            ]
        if entries:
            page.findings(entries)


def hashes_of(file: FileAudit) -> Iterator[tuple[str, str]]:
    """The SHA-256 of both sides, and of each box file."""
    sides = [
        ("original", file.original, file.original_sha256),
        ("protected", file.name, file.protected_sha256),
        *(("boxes", name, digest) for name, digest in file.boxes_sha256.items()),
    ]
    for side, name, digest in sides:
        if digest:
            yield f"SHA-256, {side}", _hashed(name, digest)


def _facts(result: AuditResult) -> Iterator[tuple[str, str]]:
    files = [file for file in result.files if file.frames]
    if result.date:
        yield "Date", result.date
    yield "Version", f"Veilmeter {result.version}"
    if reviewers := dict.fromkeys(file.reviewer for file in files if file.reviewer):
        yield "Reviewer", listed(reviewers)
    if result.statement:
        yield "Scope", listed(result.scope) if result.scope else "only the given boxes"
    if absent := [*_not_found(result.scope, files)]:
        yield "Looked for, not found", "; ".join(absent)
    if isinstance(accepted := result.settings.get("accept"), list) and accepted:
        yield "Accepted", listed(map(str, accepted))
    if result.batch:
        yield "SHA-256 of each file", "in summary.csv and result.json"
    else:
        yield from hashes_of(result.files[0])
    for name, digest in {n: d for file in files for n, d in file.models.items()}.items():
        yield "Model", _hashed(name, digest) if digest else name


def _not_found(scope: Sequence[str], files: Sequence[FileAudit]) -> Iterator[str]:
    for kind in scope:
        if count := sum(kind in file.not_found for file in files):
            yield (
                kind if len(files) == 1 else f"{kind} in {count:,} of {counted(len(files), 'file')}"
            )


def _hashed(name: str, digest: str) -> str:
    return rich("<code>{}</code> ({})", digest, name)


def _consents(file: FileAudit) -> Iterator[_Entry]:
    for each in file.consents:
        track = f"Track {each.track}" + f" ({each.kind})" * bool(each.kind)
        yield track, _frames([(each.first, each.last)]), each.note or "No note was given."


def _doubts(file: FileAudit, undecided: str) -> Iterator[_Entry]:
    """An entry for each doubtful track, and each run of the search's finds in one place."""
    decided = [(each, undecided) for each in file.doubtful]
    decided += [(each, _with_note("Dismissed", each.note)) for each in file.dismissed]
    groups: dict[tuple[object, ...], list[list[Sighting]]] = defaultdict(list)
    for sighting, decision in decided:
        chains = groups[decision, sighting.kind, sighting.track]
        chain = next((each for each in reversed(chains) if _goes_on(each[-1], sighting)), None)
        if chain is None:
            chains.append(chain := [])
        chain.append(sighting)
    for (outcome, kind, _), chains in groups.items():
        for chain in chains:
            left, top, _, _ = chain[0].xywh
            frames = _frames(runs(sorted({each.original_frame for each in chain})))
            yield f"Possible {kind or 'targets'} at ({left:.0f}, {top:.0f})", frames, str(outcome)


def _goes_on(last: Sighting, new: Sighting) -> bool:
    """Whether it is the same track, or lies within a box's size of it in the next frame."""
    (x, y, width, height), (new_x, new_y, _, _) = last.xywh, new.xywh
    is_near = abs(new_x - x) < width and abs(new_y - y) < height
    return new.track is not None or (new.frame == last.frame + 1 and is_near)


def _answers(file: FileAudit) -> Iterator[_Entry]:
    for each in file.review:
        question = _QUESTIONS[each.reason] + (f", track {each.track}" * (each.track is not None))
        frames = _frames([(each.first, each.last)])
        yield question, frames, _with_note(_ANSWERS[each.decision], each.note)


def _with_note(decision: str, note: str) -> str:
    return f"{decision}: {note}" if note else decision


def _frames(spans: list[tuple[int, int]]) -> str:
    return f"frame{'s' * (spans[0][0] != spans[-1][1])} {frame_list(spans, MOST_RUNS)}"
