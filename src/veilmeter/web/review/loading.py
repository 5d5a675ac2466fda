"""Lists what is to be reviewed, and gets each piece its targets: reopened, given or found."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from veilmeter.core.errors import InputError
from veilmeter.core.options.review import ReviewOptions
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.output import Claim
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner, fingerprint, stop_if_cancelled
from veilmeter.jobs.track import is_batch
from veilmeter.media import footage_files, open_source
from veilmeter.media.folders import visible_files
from veilmeter.pipeline.batch import Failure, run_batch
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.plan import Item, folder_items, lone_item
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.series import with_films_searched
from veilmeter.pipeline.targets import Given, is_blank, is_targets_file, resolve_targets
from veilmeter.web.review.document import Document, Version
from veilmeter.web.review.draft import Draft


class Loader:
    """Makes a document for each piece of footage at once; `load` then does the slow part."""

    def __init__(
        self, source: Path, given: Sequence[Given], options: ReviewOptions, claim: Claim
    ) -> None:
        self._given, self._options, self._out = given, options, claim.output
        self._finder = Finder.of(options)
        self.is_batch = is_batch(source, self._out)
        if self.is_batch:
            pairs = [(item, self._out / f"{item.name}.json") for item in self._items(source)]
        elif self._out.suffix.lower() == ".json":
            pairs = [(lone_item(open_source(source), given, self._finder), self._out)]
        else:
            raise InputError("is to hold the targets. End -o with .json.", self._out)
        self.documents = [Document(item, file, claim) for item, file in pairs]
        claim.remove_partials({file.parent for _, file in pairs})
        self._reopened = {item.name for item, file in pairs if self._reopens(file)}

    def load(self) -> None:
        """A folder's bad file fails alone. A lone source's failure is raised."""
        documents = {each.item.name: each for each in self.documents}
        with Runner.of(self._options, self._out) as runner:
            if not self.is_batch:
                self._load(self.documents[0], self.documents[0].item, runner)
                return
            items = [each.item for each in self.documents]
            fresh = [item for item in items if item.name not in self._reopened]
            old = [replace(item, problem=None) for item in items if item.name in self._reopened]
            items = old + with_films_searched(fresh, self._finder, runner)

            def load(item: Item, runner: Runner) -> None:
                self._load(documents[item.name], item, runner)

            results = run_batch(load, items, runner, label="Opening files", recipe=None)
        for item, result in zip(items, results, strict=True):
            if isinstance(result, Failure):
                documents[item.name].error = result.message

    def _items(self, folder: Path) -> list[Item]:
        if self._out.is_file():
            raise InputError("is a file, but a folder's targets go into a folder.", self._out)
        # What an earlier review published into the folder is no more footage.
        output = (self._options.publish or self._out).resolve()
        files = [file for file in footage_files(folder) if output not in file.resolve().parents]
        items = folder_items(folder, files, self._given, self._options, self._finder)
        if items is None:
            raise InputError("is one film, by its boxes. End -o with .json.", folder)
        return items

    def _reopens(self, file: Path) -> bool:
        if not file.exists() or is_blank(file):
            return False
        if not is_targets_file(file):
            raise InputError("exists, and is no file of targets. Choose another -o.", file)
        return not self._options.overwrite or file in _files_among(self._given)

    def _load(self, document: Document, item: Item, runner: Runner) -> None:
        with document.footage.unchanged():
            if item.name in self._reopened:
                parts = self._reopen(document, runner)
            else:
                found = item.targets(
                    document.source, self._options, self._finder, runner, may_be_empty=True
                )
                parts = [replace(found, imported=tuple(map(_identity, item.boxes)))]
        draft = Draft.of(Targets.joined(parts))
        if item.name not in self._reopened or len(parts) > 1:
            document.save(draft)
        with document.lock:
            # Hours of footage take long to hash. They can be looked at meanwhile, but not edited.
            document.version = Version(document.source, draft)
            document.check(draft)
        for track in [*draft.tracks.values(), *draft.dismissed.values()]:
            stop_if_cancelled()
            _ = track.text  # So that the first edit is as quick as any.

    def _reopen(self, document: Document, runner: Runner) -> list[Targets]:
        """The file's targets, and any boxes and kinds that are asked for and not yet in it."""
        unhashed = copy(document.source)
        unhashed.files = ()  # `Document.check` compares the hash.
        stored = resolve_targets(
            unhashed, [document.file], BoxOptions(), None, runner, may_be_empty=True
        )
        given = {
            _identity(each): each
            for each in (document.item.boxes if self._given else ())
            if document.file not in _files_among([each])
        }
        new = {name: each for name, each in given.items() if name not in stored.imported}
        kinds = tuple(kind for kind in self._options.find if kind not in stored.searched)
        if not (new or kinds):
            return [stored]
        document.check(Draft(rest=stored))
        finder = Finder.of(replace(self._options, find=kinds))
        added = resolve_targets(
            document.source, [*new.values()], self._options, finder, runner, may_be_empty=True
        )
        return [stored, replace(added, imported=tuple(new))]


def _files_among(given: Sequence[Given]) -> list[Path]:
    paths = [each.resolve() for each in given if isinstance(each, Path)]
    return [file for path in paths for file in (visible_files(path) if path.is_dir() else [path])]


def _identity(given: Given) -> str:
    return sha256(_files_among([given])) or fingerprint(given)
