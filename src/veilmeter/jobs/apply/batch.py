"""Covers a folder's items, each on its own, and goes on where an interrupted run stopped."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.output import Claim, OwnFiles, check_target, tidy_listing
from veilmeter.execution import Runner, fingerprint
from veilmeter.execution.checkpoints import Checkpoints
from veilmeter.jobs.apply.earlier import check_outputs, clashes, own_files
from veilmeter.jobs.apply.item import ApplyOptions, cover_item
from veilmeter.jobs.apply.plan import Item, Plan
from veilmeter.media.folders import VIDEO_SUFFIXES, visible_files
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.series import with_tracked_frames
from veilmeter.results.apply import FileOutcome

_ON_ITS_OWN = "To choose that, give it on its own."


@dataclass(frozen=True)
class Batch:
    """Each item leaves a receipt just before its output appears.

    So an output that is there belongs to this run exactly if it has a receipt, wherever the run
    was killed, and an item that is run twice finds its own work.
    """

    options: ApplyOptions
    #: A fingerprint of the options.
    recipe: str
    receipts: Checkpoints
    claim: Claim
    own: OwnFiles
    overwrite: bool

    @classmethod
    def of(
        cls, plan: Plan, options: ApplyOptions, recipe: str, claim: Claim, overwrite: bool
    ) -> "Batch":
        return cls(options, recipe, Checkpoints(claim.output), claim, own_files(plan), overwrite)

    def run(self, plan: Plan, runner: Runner) -> list[FileOutcome]:
        if self.options.keep_tracks:
            raise InputError("track ids belong to one video. Use --keep-tracks on it alone.")
        check_outputs(plan, self.own, overwrite=self.overwrite, resumes=self._has_receipt)
        self.receipts.save(self._key(plan.manifest), {})
        items = with_tracked_frames(plan.items, self.options.faces, runner)
        # On one machine a video has all the threads to itself, which bounds the memory.
        turn = [item for item in items if runner.scheduler is None and _is_long(item)]
        names = {item.name for item in turn}
        spread = [item for item in items if item.name not in names]
        shared = [i.source for i in spread if isinstance(i.source, Path) and i.source.is_file()]
        outcomes = {}
        for outcome in runner.map(self, spread, label="covering files", files=shared):
            outcomes[outcome.input] = outcome
        for number, item in enumerate(turn, 1):
            if runner.progress:
                logging.getLogger("veilmeter").info("%s (%d of %d)", item.name, number, len(turn))
            outcomes[item.name] = self(item, runner)
        # Only now, since a worker of this very run may have been killed.
        out = self.claim.output
        self.claim.remove_partials([out, *filter(Path.is_dir, out.rglob("*"))])
        tidy_listing(out, self.claim.partial(out))
        return [outcomes[item.name] for item in items]

    def __call__(self, item: Item, runner: Runner | None = None) -> FileOutcome:
        try:
            if item.problem:
                raise InputError(item.problem)
            outcome = self._cover(item, runner or Runner(1))
        except InputError as error:
            outcome = self._failed(item, str(error))
        except OSError as error:
            outcome = self._failed(
                item, f"{error.strerror or error}. Check the file and its folder."
            )
        if outcome.output is None and item.outputs():
            outcome.reason = f"{outcome.reason} Its output from an earlier run is still there."
        return outcome

    def _cover(self, item: Item, runner: Runner) -> FileOutcome:
        key, given = self._key(item.target), _inputs_fingerprint(item)
        receipt = self.receipts.load(key)
        intact = False
        if receipt is not None:
            intact = str(receipt["written"]) == (sha256(item.outputs()) or "")
            # Without a version, a user's filter or detector may have new weights.
            reusable = self.options.cover.setting.filter.version is not None and (
                not item.needs_faces or self.options.faces.describe().get("sha256")
            )
            if intact and reusable and str(receipt["given"]) == given:
                return FileOutcome.from_json(str(receipt["outcome"]))
        # Checked again, since the run may have begun hours ago.
        for path in () if intact else clashes(item):
            check_target(path, overwrite=self.overwrite, own=self.own)

        def save(outcome: FileOutcome) -> None:
            facts = {
                "given": given,
                "written": outcome.output_sha256 or "",
                "outcome": outcome.to_json(),
            }
            self.receipts.save(key, {name: np.array(text) for name, text in facts.items()})

        outcome, _ = cover_item(
            item, self.options, runner, claim=self.claim, overwrite=True, before_release=save
        )
        if outcome.output is None and not item.outputs():
            save(outcome)
        return outcome

    def _has_receipt(self, target: Path) -> bool:
        return self.receipts.load(self._key(target)) is not None

    def _key(self, path: Path | None) -> str:
        return fingerprint(self.recipe, str(path))

    @staticmethod
    def _failed(item: Item, message: str) -> FileOutcome:
        # The manifest may be passed on, so it names files without their folders.
        message = message.removeprefix(f"{item.source}: ")
        if message.startswith(f"{item.target}: cannot "):
            message = f"its output {message.removeprefix(f'{item.target}: ')} {_ON_ITS_OWN}"
        for path in (item.source, item.target, item.boxes):
            if isinstance(path, Path):
                message = message.replace(str(path), path.name)
        return FileOutcome(input=item.name, outcome="failed", reason=message)


def _is_long(item: Item) -> bool:
    path = item.source
    return isinstance(path, Path) and (path.suffix.lower() in VIDEO_SUFFIXES or path.is_dir())


def _inputs_fingerprint(item: Item) -> str:
    def parts(given: object) -> object:
        if isinstance(given, Boxes):
            return given.frame, given.track, given.xywh
        return visible_files(given) if isinstance(given, Path) and given.is_dir() else given

    return fingerprint(parts(item.source), parts(item.boxes))
