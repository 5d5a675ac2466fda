"""One piece of footage under review, and its file of targets, which is never out of date."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Literal, NamedTuple

from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.output import Claim, Inputs, staged_file
from veilmeter.core.output.inputs import state_of
from veilmeter.core.targets import Settled
from veilmeter.media import Source, open_source
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.plan import Item
from veilmeter.web.review.draft import Draft
from veilmeter.web.review.edits import Edit, Scene, Travel
from veilmeter.web.review.queue import Question, queue

#: How many edits can be undone, and how many answers are kept for requests that are repeated.
HISTORY = 1000


class Conflict(VeilmeterError):
    """A request that is sound, but cannot be met as things are now."""


class Receipt(NamedTuple):
    revision: int
    #: The ids that the edit added.
    tracks: list[int]


@dataclass(frozen=True, eq=False)
class Version:
    """All that a reader needs, in one piece, so that it takes no lock."""

    source: Source
    draft: Draft
    revision: int = 0
    from_audit: Sequence[Question] = ()

    @cached_property
    def queue(self) -> list[tuple[Question, Settled | None]]:
        return queue(self.draft, self.source, self.from_audit)

    @cached_property
    def open_questions(self) -> list[Question]:
        return [question for question, answer in self.queue if answer is None]


class Document:
    """Every edit replaces the whole file before it counts, so no command can read stale targets."""

    def __init__(self, item: Item, file: Path, claim: Claim) -> None:
        self.item, self.file, self._claim = item, file, claim
        #: None until the targets are known.
        self.version: Version | None = None
        self.error: str | None = None
        #: Earlier and undone drafts, each with the name of the edit that lies between.
        self.undo: deque[tuple[str, Draft]] = deque(maxlen=HISTORY)
        self.redo: deque[tuple[str, Draft]] = deque()
        #: The file as it was last read or written.
        self.on_disk = state_of(file)
        self.lock = RLock()
        self._receipts: deque[tuple[str, Receipt]] = deque(maxlen=HISTORY)

    @cached_property
    def source(self) -> Source:
        return open_source(self.item.source)

    @cached_property
    def footage(self) -> Inputs:
        """Its files, as they were when they were first read."""
        return Inputs(self.source.files)

    @cached_property
    def sha256(self) -> str | None:
        with self.footage.unchanged():
            return sha256(self.source.files)

    @property
    def phase(self) -> Literal["waiting", "ready", "failed"]:
        return "failed" if self.error else "ready" if self.version else "waiting"

    @property
    def ready(self) -> Version:
        if self.error or self.version is None:
            raise Conflict(self.error or f"{self.item.name} is still being searched.")
        return self.version

    def check(self, draft: Draft) -> None:
        """Raises `InputError` unless the draft, the footage and the file still belong together."""
        self.footage.check()
        if draft.rest.made_for not in (None, self.sha256):
            raise InputError(
                f"was made for other footage than {self.item.name}, or that has changed since. "
                "Choose another -o, or add --overwrite to start again.",
                self.file,
            )
        if state_of(self.file) != self.on_disk:
            cause = "was changed by something else. Start the review again to go on from there."
            raise InputError(cause, self.file)

    def save(self, draft: Draft) -> None:
        self.check(draft)
        with (
            staged_file(self.file, overwrite=True, claim=self._claim) as stage,
            stage.open("w", encoding="utf-8") as file,
        ):
            file.writelines(draft.file_parts(self.sha256))
        self.on_disk = state_of(self.file)
        _flush_folder(self.file.parent)

    def edit(self, request: Edit | Travel) -> Receipt:
        """Returns once the change is on disk. If it raises, nothing has changed."""
        with self.lock:
            if receipt := next((own for id, own in self._receipts if id == request.id), None):
                return receipt
            before = self.ready
            if request.revision != before.revision:
                raise Conflict("The targets were changed in another tab. Look again.")
            if isinstance(request, Travel):
                self._travel(request, before)
            else:
                scene = Scene(self.source, before.open_questions)
                self._move_to(request.applied(before.draft, scene))
                self.undo.append((request.LABEL, before.draft))
                self.redo.clear()
            added = [id for id in self.ready.draft.tracks if id not in before.draft.tracks]
            self._receipts.append((request.id, receipt := Receipt(self.ready.revision, added)))
            return receipt

    def sign(self, reviewer: str) -> None:
        """Not an edit: it cannot be undone, and makes no page out of date."""
        with self.lock:
            if self.ready.draft.rest.reviewer != reviewer:
                self.save(draft := signed(self.ready.draft, reviewer))
                self.version = replace(self.ready, draft=draft)

    def ask(self, from_audit: Sequence[Question]) -> None:
        """Put these into the queue, in place of an earlier audit's."""
        with self.lock:
            self.version = replace(self.ready, from_audit=from_audit)

    def _travel(self, request: Travel, before: Version) -> None:
        taken, given = (self.undo, self.redo) if request.op == "undo" else (self.redo, self.undo)
        if not taken:
            raise InputError(f"There is nothing to {request.op}.")
        self._move_to(signed(taken[-1][1], before.draft.rest.reviewer))
        given.append((taken.pop()[0], before.draft))

    def _move_to(self, draft: Draft) -> None:
        self.save(draft)
        self.version = replace(self.ready, draft=draft, revision=self.ready.revision + 1)


def signed(draft: Draft, reviewer: str) -> Draft:
    return replace(draft, rest=replace(draft.rest, reviewer=reviewer))


def _flush_folder(folder: Path) -> None:
    """Or a power cut could bring back the file that was replaced."""
    with suppress(OSError):  # Windows opens no folder, and needs no flush.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
