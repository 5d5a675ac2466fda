"""Turns findings into a verdict, with its reasons and their causes."""

from collections.abc import Iterable, Iterator, Sequence

from veilmeter.jobs.audit.scope import frame_count
from veilmeter.metrics.exposure import Finding
from veilmeter.results.audit import FileAudit, Leak, Verdict, frame_list, runs
from veilmeter.results.audit_steps import Cause
from veilmeter.vision.kinds import KINDS, in_words

#: A reason lists this many runs of frames.
MOST_RUNS = 8


def decide(audit: FileAudit, accept: frozenset[str], *, blank: bool = False) -> FileAudit:
    """Fill in the verdict and its reasons. `blank` means that no target shows anything."""
    failures = leak_reasons(audit.leaks)
    if audit.exposed:
        where = frame_list(runs(audit.exposed_frames), MOST_RUNS)
        kinds = [kind for kind in KINDS if any(each.kind == kind for each in audit.exposures)]
        among = f" Exposed: {in_words(kinds)}." if kinds else ""
        count = frame_count(len(audit.exposed_frames))
        failures.insert(0, f"A target is exposed in {count}: {where}.{among}")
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


def _causes(audit: FileAudit, accept: frozenset[str], blank: bool) -> list[Cause]:
    if audit.problem:
        return ["unreadable"]
    if audit.protected is None:
        return [] if "missing" in accept else ["missing output"]
    leaks = {leak.kind for leak in audit.leaks if not leak.accepted}
    obscured = audit.obscured and "obscured" not in accept
    missed_face, missed_other = _for_faces_or_others(audit.untouched_kinds)
    doubts = [] if "doubtful" in accept else audit.doubtful
    doubtful_face, doubtful_other = _for_faces_or_others(each.kind for each in doubts)
    found: dict[Cause, object] = {
        "missed face": missed_face,
        "missed target": missed_other,
        "weak filter": audit.exposed > audit.untouched or obscured,
        "doubtful face": doubtful_face,
        "doubtful target": doubtful_other,
        "leak": leaks - {"extra_file"},
        "extra file": "extra_file" in leaks,
        "not lined up": audit.unmatched,
        "no target": _lacks_targets(audit, accept, blank) and not doubts,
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
            f"{frame_count(count)} could not be lined up with the original: "
            f"{frame_list(audit.unmatched, MOST_RUNS)}."
        )
    if audit.doubtful and "doubtful" not in accept:
        frames = sorted({each.frame for each in audit.doubtful})
        kinds = {each.kind for each in audit.doubtful}
        what = [kind.singular for kind in KINDS.values() if kind.name in kinds] or ["target"]
        yield (
            f"A possible {in_words(what, 'or')} is uncovered in {frame_count(len(frames))}: "
            f"{frame_list(runs(frames), MOST_RUNS)}. Settle each doubt in veilmeter review, "
            "or look with --pictures and add --accept doubtful."
        )
    if _lacks_targets(audit, accept, blank):
        if audit.removed:
            yield "Every target is blank in the original too. Check the boxes, and which is which."
        else:
            way_out = " If it shows none, add --accept empty." * bool(audit.scope)
            yield f"There is no target, so nothing shows that it was protected.{way_out}"
    if audit.obscured and "obscured" not in accept:
        spans = (span for track in audit.tracks for span in track.spans if span.state == "obscured")
        frames = sorted({frame for span in spans for frame in range(span.first, span.last + 1)})
        yield (
            f"A target is only obscured in {frame_count(len(frames))}: "
            f"{frame_list(runs(frames), MOST_RUNS)}. Its coarse appearance or an edge of it "
            "remains. If that is enough, add --accept obscured."
        )


def _lacks_targets(audit: FileAudit, accept: frozenset[str], blank: bool) -> bool:
    """Whether nothing shows that it was protected, and nobody has said that this is right."""
    if audit.exposed + audit.obscured + audit.removed:
        return blank
    # Where nothing was looked for, finding nothing says nothing.
    return not audit.consents and not ("empty" in accept and audit.scope)


def _for_faces_or_others(kinds: Iterable[str]) -> tuple[bool, bool]:
    """Whether any of these are faces, and whether any are not. A box of no kind counts as one."""
    are_faces = {kind in ("faces", "") for kind in kinds}
    return True in are_faces, False in are_faces
