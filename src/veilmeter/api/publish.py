"""The frame around every measuring call: a runner, and an output folder that appears whole."""

import logging
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from veilmeter.core.images import Image
from veilmeter.core.options.shared import ThreadOptions
from veilmeter.core.output import Inputs, claimed, staged_folder
from veilmeter.execution import Runner
from veilmeter.filters import Filter
from veilmeter.results.base import Result


@dataclass
class Run:
    runner: Runner
    #: Files written here appear in the output folder at the end. None without an output folder.
    stage: Path | None = None
    result: Result | None = None
    scratch: TemporaryDirectory[str] | None = None

    @cached_property
    def folder(self) -> Path:
        """Where to put files that the result needs: the stage, or one that lives as long as it."""
        if self.stage is not None:
            return self.stage
        self.scratch = TemporaryDirectory(prefix="veilmeter-")
        return Path(self.scratch.name)

    def publish(
        self,
        result: Result,
        *,
        patches: Sequence[Image] = (),
        filters: Mapping[str, Filter] | None = None,
    ) -> None:
        """Log the result's notes, and write it with its report if there is an output folder."""
        self.result = result
        for note in result.notes:
            logging.getLogger("veilmeter").warning("%s", note)
        if self.scratch is not None:
            weakref.finalize(result, self.scratch.cleanup)
        if self.stage is not None:
            from veilmeter.reporting import write_report  # matplotlib is slow to load

            result.write(self.stage)
            write_report([result], self.stage, patches=patches, filters=filters or {})


@contextmanager
def measuring(
    out: str | PathLike[str] | None,
    options: ThreadOptions,
    inputs: Iterable[Path] = (),
    began: int | None = None,
) -> Iterator[Run]:
    """Check the output folder before the work, and fill it only if the block succeeds.

    `inputs` must not change from the time `began` (see `Inputs`) to the end of the block.
    """
    folder, watched = None if out is None else Path(out), Inputs(inputs, began)
    with ExitStack() as stack:
        claim = None if folder is None else stack.enter_context(claimed(folder))
        run = Run(stack.enter_context(Runner.of(options, folder)))
        if folder is None:
            stack.enter_context(watched.unchanged())
        else:
            expected = (Result.FILE, "summary.csv", "report.html")
            staging = staged_folder(
                folder, overwrite=options.overwrite, inputs=watched, claim=claim, expected=expected
            )
            run.stage = stack.enter_context(staging)
        yield run
    if folder is not None and run.result is not None:
        run.result.attach(folder)
