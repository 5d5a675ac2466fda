"""Turns findings into a verdict, and says what it does not cover."""

from collections.abc import Iterator, Sequence

from veilmeter.metrics.exposure import Finding
from veilmeter.results.audit import Cause, FileAudit, Leak, Verdict, frame_list, runs


def stray_leak(name: str) -> Leak:
    return Leak(kind="extra_file", file=name, detail="a file that has no original")


def decide(audit: FileAudit, accept: frozenset[str], *, blank: bool = False) -> FileAudit:
    """Fill in the verdict and its reasons. `blank` means that no target shows anything."""
    failures = leak_reasons(audit.leaks)
    if audit.exposed:
        where = frame_list(runs(audit.exposed_frames), 8)
        failures.insert(0, f"A target is exposed in {_frames(len(audit.exposed_frames))}: {where}.")
        if any(s.reason == Finding.ADDED.reason for track in audit.tracks for s in track.spans):
            failures.append("It shows more than the original does. Is the original given first?")
    doubts = list(_doubts(audit, accept, blank))
    audit.verdict = "fail" if failures else "inconclusive" if doubts else "pass"
    audit.reasons = failures + doubts
    audit.causes = _causes(audit, accept, blank)
    return audit


def overall(files: Sequence[FileAudit], strays: Sequence[Leak]) -> tuple[Verdict, list[str]]:
    """The worst verdict among a folder's files, with their reasons under their names."""
    verdicts = {file.verdict for file in files}
    reasons = leak_reasons(strays)
    for verdict in ("fail", "inconclusive"):
        reasons += [f"{f.name}: {' '.join(f.reasons)}" for f in files if f.verdict == verdict]
    if strays or "fail" in verdicts:
        return "fail", reasons
    return "inconclusive" if "inconclusive" in verdicts else "pass", reasons


def leak_reasons(leaks: Sequence[Leak]) -> list[str]:
    """One sentence for each kind, since a sequence repeats its leaks in every image."""
    kinds: dict[str, list[Leak]] = {}
    for leak in leaks:
        if not leak.accepted:
            kinds.setdefault(leak.kind, []).append(leak)
    return [
        f"Leak in {first.file}{f' and {len(others):,} more files' if others else ''}: "
        f"{first.detail}.{' If that is meant, add --accept audio.' * (first.kind == 'audio')}"
        for first, *others in kinds.values()
    ]


def not_checked(files: Sequence[FileAudit], *, searched: bool, accept: frozenset[str]) -> list[str]:
    items = [
        "Anything that is not a target: bodies, clothes, gait, tattoos, number plates, text, "
        "screens, reflections and the place itself, unless boxes named them.",
        "Faces that are in no box and that the detectors miss: under about 10 pixels wide, turned "
        "away, mostly hidden, or very dark."
        if searched
        else "Faces outside the targets: the protected footage was not searched.",
        "What a determined attacker could piece together from many frames, from the outline and "
        "movement of the covers, or from other knowledge.",
        "File names, dates, camera models, and data hidden on purpose in pixels or in the "
        "codec's own messages.",
    ]
    if "obscured" in accept and any(file.obscured for file in files):
        items.append(
            "Whether obscured targets can be recognised. With pictures of the people, and the "
            "same filter, they often can."
        )
    if any(leak.accepted for file in files for leak in file.leaks):
        items.append("What the sound gives away.")
    if bare := sum(file.frames - file.frames_with_targets for file in files):
        items.append(f"{_frames(bare)} had no target{', and were only searched' * searched}.")
    weak = {f.name: [each.frame for each in (*f.doubtful, *f.possible)] for f in files}
    if where := _places(weak):
        items.append(f"Whether weak detections are faces, in {where}. See them with --pictures.")
    if any(file.window for file in files):
        items.append("Faces in thermal footage, on which the detectors were not trained.")
    return items


def _causes(audit: FileAudit, accept: frozenset[str], blank: bool) -> list[Cause]:
    if audit.problem:
        return ["unreadable"]
    if audit.protected is None:
        return [] if "missing" in accept else ["missing output"]
    leaks = {leak.kind for leak in audit.leaks if not leak.accepted}
    obscured = audit.obscured and "obscured" not in accept
    found: dict[Cause, object] = {
        "missed face": audit.untouched,
        "weak filter": audit.exposed > audit.untouched or obscured,
        "doubtful face": audit.doubtful and "doubtful" not in accept,
        "leak": leaks - {"extra_file"},
        "extra file": "extra_file" in leaks,
        "not lined up": audit.unmatched,
        "no target": blank and (not audit.doubtful or "doubtful" in accept),
    }
    return [cause for cause, present in found.items() if present]


def _doubts(audit: FileAudit, accept: frozenset[str], blank: bool) -> Iterator[str]:
    if audit.problem:
        yield f"Not audited: {audit.problem}"
        return
    if audit.protected is None:
        if "missing" not in accept:
            yield "It has no output. If that is meant, add --accept missing."
        return
    if audit.unmatched:
        count = sum(last - first + 1 for first, last in audit.unmatched)
        yield (
            f"{_frames(count)} could not be lined up with the original: "
            f"{frame_list(audit.unmatched, 8)}."
        )
    if audit.doubtful and "doubtful" not in accept:
        frames = sorted({each.frame for each in audit.doubtful})
        yield (
            f"Something that may be a face is uncovered in {_frames(len(frames))}: "
            f"{frame_list(runs(frames), 8)}. Look with --pictures; if it is none, add --accept "
            "doubtful."
        )
    if not audit.exposed + audit.obscured + audit.removed:
        yield "There is no target, so nothing shows that it was protected."
    elif blank:
        yield "Every target is blank in the original too. Check the boxes, and which is which."
    if audit.obscured and "obscured" not in accept:
        spans = (span for track in audit.tracks for span in track.spans if span.state == "obscured")
        frames = sorted({frame for span in spans for frame in range(span.first, span.last + 1)})
        yield (
            f"A target is only obscured in {_frames(len(frames))}: {frame_list(runs(frames), 8)}. "
            "Its coarse appearance or an edge of it remains. If that is enough, add --accept "
            "obscured."
        )


def _places(frames: dict[str, list[int]]) -> str | None:
    """Names the first file that has any frames, and counts the others."""
    names = [name for name, own in frames.items() if own]
    if not names:
        return None
    more = f" and {len(names) - 1:,} more files" if names[1:] else ""
    return f"{names[0]} (frames {frame_list(runs(sorted(set(frames[names[0]]))), 8)}){more}"


def _frames(count: int) -> str:
    return f"{count:,} frame{'s' * (count != 1)}"
