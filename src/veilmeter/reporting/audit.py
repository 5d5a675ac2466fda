"""The report of an audit."""

from collections.abc import Iterator
from io import BytesIO

import PIL.Image

from veilmeter.core.images import Image
from veilmeter.reporting.audit_evidence import draw_decisions, draw_record, hashes_of
from veilmeter.reporting.audit_timeline import timecode, timeline
from veilmeter.reporting.figures import COLUMN
from veilmeter.reporting.page import Page, Tone, counted, data_url
from veilmeter.reporting.tables import MISSING, decimal
from veilmeter.results.audit import STATES, AuditResult, FileAudit, Span, Track
from veilmeter.results.base import Table

#: The page stays light: `summary.csv` and `timeline.csv` hold the rest.
MOST_FILES, MOST_TRACKS, MOST_ROWS, MOST_REASONS = 8, 24, 100, 6
_TONES: dict[str, Tone] = {"pass": "good", "inconclusive": "warning", "fail": "bad"}


def draw(result: AuditResult, page: Page) -> None:
    files = result.worst_first()
    original, protected = (each.name for each in result.inputs[:2])
    page.title = f"Audit of {protected}"
    size = counted(len(files), "file") if result.batch else counted(files[0].frames, "frame")
    page.subtitle = f"{size}, checked against {original}"
    reasons = result.reasons[:MOST_REASONS]
    if result.reasons[MOST_REASONS:]:
        reasons.append(f"And {len(result.reasons) - MOST_REASONS:,} more, listed in result.json.")
    page.callout(
        f"Verdict: {result.verdict}",
        _headline(result),
        *filter(None, [result.statement]),
        *(reasons or ["This holds for the targets that were checked, and for nothing else."]),
        tone=_TONES[result.verdict],
    )
    if page.patches:
        page.callout(
            "Take care with this page",
            "It shows frames of the footage",
            "Do not share it or its folder: anyone who was left exposed can be seen there. For "
            "a page to pass on, audit again without --pictures.",
            tone="warning",
        )
    if result.next_steps:
        page.section("What to do next", *_where_to_run(result))
        page.add("steps", result.next_steps, template="audit.html")
    draw_record(result, page)
    draw_decisions(result, page)
    page.section("What was not checked")
    page.findings(result.not_checked)
    if result.leaks:
        page.section("Leaks")
        rows = [
            [leak.file, leak.kind, leak.detail + " (accepted)" * leak.accepted]
            for leak in result.leaks
        ]
        _table(
            page, Table(["File", "Kind", "What is there"], rows, "What the viewer does not show")
        )
    if result.batch:
        page.section("Files")
        table = result.table()
        _table(page, Table(table.header, table.rows, "Each file's targets, counted in each frame"))
    audited = [file for file in files if file.frames]
    if audited[MOST_FILES:]:
        page.text(
            f"Details follow for the worst {MOST_FILES} of these {len(audited):,} files. "
            "summary.csv and timeline.csv have them all."
        )
    for number, file in enumerate(audited[:MOST_FILES], 1):
        page.section(f"{number}. {file.name}" if result.batch else "Targets")
        _draw_file(file, page, f"timeline{number}" if result.batch else "timeline")
        page.facts([*_facts(file), *(hashes_of(file) if result.batch else ())])
    if page.patches:
        page.section("Frames to look at", "Look for anyone whom the detectors may have missed.")
        tiles = [
            (_jpeg(image), f"{shown.why.capitalize()}: frame {shown.frame} of {shown.file}")
            for shown, image in zip(result.pictures, page.patches, strict=True)
        ]
        page.add("frames", tiles, template="audit.html")


def _where_to_run(result: AuditResult) -> list[str]:
    if any(step.commands for step in result.next_steps):
        return ["Run the commands in order, from the innermost folder that holds all their files."]
    return ["Any commands for these steps are only in the terminal, to keep their paths private."]


def _headline(result: AuditResult) -> str:
    if result.exposed_frames:
        return "A target can be seen or simply recovered"
    if result.verdict == "fail":
        return "The output holds more than its picture"
    if result.verdict == "inconclusive":
        return "Nothing exposed was found, but the audit cannot pass it"
    obscured = any(file.obscured for file in result.files)
    missing = sum(file.protected is None for file in result.files)
    but = f"; {counted(missing, 'original')} had no output" if missing else ""
    if not any(file.obscured or file.removed for file in result.files):
        return f"Nothing was found that had to be covered{but}"
    other = "other " * any(file.consents for file in result.files)
    return f"Every {other}target is {'obscured or ' * obscured}removed{but}"


def _draw_file(file: FileAudit, page: Page, name: str) -> None:
    tracks = sorted(file.tracks, key=lambda t: (-_frames(t, "exposed"), -_frames(t, "obscured")))
    if tracks and file.frames > 1:
        worst = f", the worst {MOST_TRACKS} of {len(tracks):,}" if tracks[MOST_TRACKS:] else ""
        shown = tracks[:MOST_TRACKS]
        wide, narrow = (
            data_url(page.save(file_name, timeline(file, shown, width)), "image/svg+xml")
            for file_name, width in ((name, 2 * COLUMN), (f"{name}-narrow", COLUMN))
        )
        caption = (
            f"Each track's state in the protected file{worst}. Even one exposed frame is marked."
        )
        number, link = page.number("Figure"), page.link(name)
        page.add("timeline", wide, narrow, link, number, caption, template="audit.html")
    spans = sorted(
        ((track, span) for track in tracks for span in track.spans if span.state == "exposed"),
        key=lambda pair: pair[1].first,
    )
    if spans:
        header = ["Track", "Frames", "From", "To", "Why"]
        _table(
            page, Table(header, [_span_row(*pair) for pair in spans], "Where targets are exposed")
        )
    if tracks:
        header = ["Track", "Kind", "Exposed", "Obscured", "Removed", "P", "U", "D", "Highest D"]
        rows = [
            [
                track.name,
                track.kind or MISSING,
                *(f"{_frames(track, state):,}" for state in STATES),
                *map(decimal, (track.protection, track.utility, track.detail, track.detail_max)),
            ]
            for track in tracks
        ]
        _table(
            page,
            Table(header, rows, "Each track's frames and scores"),
            "Protection P, utility U and detail D describe the filter. The verdict does not rest "
            "on them: a mask that hides nothing can have a P near 1.",
        )


def _facts(file: FileAudit) -> Iterator[tuple[str, str]]:
    yield "Targets came from", "; ".join(file.targets_from)
    scores = (file.protection, file.utility, file.detail)
    yield "Mean P, U and D", ", ".join(map(decimal, scores))
    yield "Lining up", _alignment(file)
    if file.window:
        yield "16-bit window", f"{file.window[0]} to {file.window[1]}, on both sides"


def _alignment(file: FileAudit) -> str:
    facts = file.alignment
    parts = ["frame for frame" if facts.get("in_step") else "frames paired by what they show"]
    if facts.get("turn"):
        parts.append("turned or mirrored")
    for name, plain, verb in (("scale", [1, 1], "scaled"), ("shift", [0, 0], "shifted")):
        if isinstance(pair := facts.get(name), list) and pair != plain:
            parts.append(f"{verb} by {pair[0]} across and {pair[1]} down")
    for name, what in (("dropped", "original frames left out"), ("unmatched", "not lined up")):
        if count := facts.get(f"{name}_frames"):
            parts.append(f"{count} {what}")
    return "; ".join(parts)


def _span_row(track: Track, span: Span) -> list[str]:
    frames = str(span.first) if span.first == span.last else f"{span.first}{MISSING}{span.last}"
    times = (MISSING if time is None else timecode(time) for time in (span.start, span.end))
    return [track.name, frames, *times, span.reason]


def _frames(track: Track, state: str) -> int:
    return sum(span.last - span.first + 1 for span in track.spans if span.state == state)


def _table(page: Page, table: Table, note: str = "") -> None:
    if table.rows[MOST_ROWS:]:
        note = f"The first {MOST_ROWS} of {len(table.rows):,} rows; result.json has all. {note}"
    page.table(Table(table.header, table.rows[:MOST_ROWS], table.title), note=note)


def _jpeg(image: Image) -> str:
    stream = BytesIO()
    PIL.Image.fromarray(image).save(stream, "JPEG", quality=85)
    return data_url(stream.getvalue(), "image/jpeg")
