"""Says in words what a verdict speaks for, and what it does not."""

from collections.abc import Iterator, Sequence

from veilmeter.results.audit import FileAudit, Verdict, frame_list, runs
from veilmeter.vision.kinds import KINDS, in_words

#: What can identify someone, with the kinds of which one must be in scope to check it.
_IDENTIFIERS = {
    "faces": {"faces", "people"},
    "bodies, clothes, gait, tattoos": {"people"},
    "number plates": {"plates", "text", "vehicles"},
    "vehicles": {"vehicles"},
    "text": {"text"},
    "screens, reflections": set(),
}
_MISSED = {
    "faces": "Faces that are in no box and that the detectors miss: under about 10 pixels wide, "
    "turned away, mostly hidden, or very dark.",
    "plates": "Plates that the detectors miss, and those that a person can read but the text "
    "reader cannot. It knows digits, Latin letters and Chinese characters.",
    "text": "Text that the detectors miss, and text in scripts that the text reader does not know.",
    "people": "People whom the detectors miss: under about 40 pixels high, or mostly hidden.",
    "vehicles": "Vehicles that the detectors miss: small, mostly hidden, or of an unusual kind.",
    "motion": "Whatever stands still for most of the footage, or moves only in the output.",
}


def shared_scope(files: Sequence[FileAudit]) -> list[str]:
    """The kinds that every audited file was checked for."""
    scopes = [file.scope for file in files if file.frames]
    return [kind for kind in KINDS if scopes and all(kind in scope for scope in scopes)]


def statement(verdict: Verdict, files: Sequence[FileAudit]) -> str:
    """Such as `Pass for faces and plates. 2 people can still be seen by body and clothes.`"""
    if not any(file.frames for file in files):
        return f"{verdict.capitalize()}: no file was audited."
    scope = shared_scope(files)
    sentences = [f"{verdict.capitalize()} for {in_words(scope) if scope else 'the given boxes'}."]
    if kept := sum(len(file.consents) for file in files):
        sentences.append(
            f"{kept:,} {'track is' if kept == 1 else 'tracks are'} visible by consent."
        )
    if people := sum(file.people_seen or 0 for file in files):
        # People come and go, so only those who show at the same time are surely distinct.
        least = "At least " * any(file.frames > 1 for file in files)
        who = "1 person" if people == 1 else f"{people:,} people"
        sentences.append(f"{least}{who} can still be seen by body and clothes.")
    elif scope and "people" not in scope and all(file.people_seen is None for file in files):
        sentences.append("Bodies and clothes were not checked.")
    return " ".join(sentences)


def not_checked(files: Sequence[FileAudit], *, searched: bool, accept: frozenset[str]) -> list[str]:
    """What the verdict leaves open, a sentence each."""
    scope = shared_scope(files)
    outside = ", ".join(what for what, kinds in _IDENTIFIERS.items() if kinds.isdisjoint(scope))
    items = [
        f"Anything that is not a target: {outside} and the place itself, unless boxes named them."
    ]
    items += (
        _missed(files, scope)
        if searched and scope
        else ["Anything outside the targets: the protected footage was not searched."]
    )
    items += [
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
    if any(file.consents for file in files):
        items.append("Whether consent was given, and whether a visible track stays on one person.")
    if any(leak.accepted for file in files for leak in file.leaks):
        items.append("What the sound gives away.")
    if bare := sum(file.frames - file.frames_with_targets for file in files):
        items.append(f"{frame_count(bare)} had no target{', and were only searched' * searched}.")
    weak = {f.name: [each.frame for each in (*f.doubtful, *f.possible)] for f in files}
    if where := _places(weak):
        items.append(f"Whether weak detections are targets, in {where}. See them with --pictures.")
    if any(file.window for file in files):
        items.append("Faces in thermal footage, on which the detectors were not trained.")
    return items


def _missed(files: Sequence[FileAudit], scope: list[str]) -> Iterator[str]:
    """What the search of the output can overlook."""
    yield from (_MISSED[kind] for kind in scope if kind in _MISSED)
    sampled = [kind for kind in scope if KINDS[kind].every]
    if sampled and any(file.seconds for file in files):
        longest = max(KINDS[kind].every for kind in sampled)
        yield (
            f"{in_words(sampled).capitalize()} that show for under {longest:g} seconds: they are "
            "searched for that often, and followed in between."
        )


def _places(frames: dict[str, list[int]]) -> str | None:
    """Names the first file that has any frames, and counts the others."""
    names = [name for name, own in frames.items() if own]
    if not names:
        return None
    more = f" and {len(names) - 1:,} more files" if names[1:] else ""
    return f"{names[0]} (frames {frame_list(runs(sorted(set(frames[names[0]]))), 8)}){more}"


def frame_count(count: int) -> str:
    return f"{count:,} frame{'s' * (count != 1)}"
