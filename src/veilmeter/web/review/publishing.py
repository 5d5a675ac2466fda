"""Applies and audits through the commands' own calls, and brings what fails into the queue."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from veilmeter.core.errors import InputError
from veilmeter.core.options.publishing import ApplyOptions, AuditOptions
from veilmeter.core.options.review import ReviewOptions
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.output.inputs import state_of
from veilmeter.media.encoding import is_file_target
from veilmeter.pipeline.inputs import sha256
from veilmeter.results.apply import ApplyResult
from veilmeter.results.audit import AuditResult, FileAudit
from veilmeter.results.load import load_result
from veilmeter.web.review.document import Document
from veilmeter.web.review.findings import questions_of
from veilmeter.web.review.queue import Question


class Calls(NamedTuple):
    """`veilmeter.apply` and `veilmeter.audit`, which lie above this package."""

    apply: Callable[..., ApplyResult]
    audit: Callable[..., AuditResult]


@dataclass(frozen=True)
class Audited:
    folder: Path
    result: AuditResult

    @classmethod
    def read(cls, path: Path) -> "Audited":
        result = load_result(path)
        if not isinstance(result, AuditResult):
            raise InputError("is no audit. Give --audit the -o of `veilmeter audit`.", path)
        return cls(path if path.is_dir() else path.parent, result)


class Publisher:
    """Writes to one output. Each audit gets a new folder beside the targets."""

    def __init__(
        self,
        source: Path,
        targets: Path,
        documents: Sequence[Document],
        options: ReviewOptions,
        calls: Calls,
    ) -> None:
        self._source, self._targets, self._documents = source, targets, documents
        self._options, self._calls = options, calls
        # Whatever is written into a folder of footage would count as more of it.
        within = targets.is_relative_to(source.resolve())
        self._home = source.parent if within else targets.parent
        self.output = options.publish.absolute() if options.publish else self._usual_output()
        self.audited = Audited.read(options.audit.absolute()) if options.audit else None
        #: Why the last run wrote nothing for some files.
        self.left_out: list[str] = []

    @property
    def verdict(self) -> AuditResult | None:
        """The last audit, if it is of this review's output."""
        own = self.audited and self.audited.folder in self._audit_folders()
        return self.audited.result if own and self.audited else None

    @property
    def is_stale(self) -> bool:
        """Whether the targets or the output have changed since the audit."""
        audit = self.audited and state_of(self.audited.folder / AuditResult.FILE)
        states = [state_of(self.output), *(each.on_disk for each in self._documents)]
        return bool(audit and any(not own or own.modified > audit.modified for own in states))

    def resume(self) -> None:
        """Ask the questions of `--audit`, or else of this review's last audit if it still holds."""
        if self.audited:
            self._ask(self.audited)
        elif earlier := self._audit_folders():
            with suppress(InputError):
                self._ask(Audited.read(earlier[-1]))

    def publish(self, *, overwrite: bool, allow_empty: bool, accept: Sequence[str]) -> None:
        self.audited, self.left_out = None, []
        applied = self._calls.apply(
            self._source,
            self.output,
            boxes=self._targets,
            **self._keywords(ApplyOptions) | {"overwrite": overwrite, "allow_empty": allow_empty},
        )
        self.left_out = [
            f"{file.input}: {file.reason}"
            for file in applied.files
            if file.outcome in ("withheld", "failed")
        ]
        if not any(file.output for file in applied.files):
            return
        accepted = [*accept, *["audio"] * self._options.keep_audio]
        folder = self._audit_folder(len(self._audit_folders()) + 1)
        keywords = self._keywords(AuditOptions) | {"accept": accepted}
        result = self._calls.audit(self._source, self.output, self._targets, out=folder, **keywords)
        self._ask(Audited(folder, result))

    def _keywords(self, group: type[ApplyOptions | AuditOptions]) -> dict[str, Any]:
        """The review's options, but none that would add to the targets or read them otherwise."""
        names = group.declared().keys() & ReviewOptions.declared().keys()
        names -= {"find", "overwrite", *BoxOptions.declared()}
        return {name: getattr(self._options, name) for name in names}

    def _ask(self, audited: Audited) -> None:
        """Raises `InputError` if no file of the audit is this footage as it is now."""
        by_hash: dict[str | None, list[FileAudit]] = defaultdict(list)
        for file in audited.result.files:
            by_hash[file.original_sha256].append(file)
        ready = [each for each in self._documents if each.phase == "ready"]
        found = {each: _own_audits(each, by_hash) for each in ready}
        if not any(found.values()) and any(by_hash):
            cause = f"is an audit of other footage than {self._source.name}, or that has changed."
            raise InputError(f"{cause} Audit it again.", audited.folder)
        for document, own in found.items():
            questions: list[Question] = [q for at, file in own for q in questions_of(file, at)]
            document.ask([each for each in questions if each.last < len(document.source)])
        self.audited = audited

    def _usual_output(self) -> Path:
        source = self._source
        if source.is_dir():
            return self._home / f"{source.name}-covered"
        suffix = source.suffix if is_file_target(source) else ".mp4"
        return self._home / f"{source.stem}-covered{suffix}"

    def _audit_folder(self, number: int) -> Path:
        return self._home / f"{self._targets.name.removesuffix('.json')}-audit-{number}"

    def _audit_folders(self) -> list[Path]:
        return list(takewhile(Path.exists, map(self._audit_folder, count(1))))


def _own_audits(
    document: Document, by_hash: dict[str | None, list[FileAudit]]
) -> list[tuple[int, FileAudit]]:
    """Those of its footage, each with its first frame: a sequence may be audited image by image."""
    source = document.source
    if document.sha256 in by_hash or source.image_names is None or len(source.files) == 1:
        return [(0, file) for file in by_hash.get(document.sha256, ())]
    firsts = {name: frame for frame, name in reversed(list(enumerate(source.image_names)))}
    return [
        (firsts[path.name], file)
        for path in source.files
        for file in by_hash.get(sha256([path]), ())
        if file.original == path.name
    ]
