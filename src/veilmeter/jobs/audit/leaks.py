"""Lists what an output holds besides its picture."""

from functools import partial

import numpy as np

from veilmeter.core.options.publishing import AuditOptions
from veilmeter.jobs.audit.judgements import Judgements, having
from veilmeter.jobs.audit.plan import AuditItem, stray_files
from veilmeter.media import Source
from veilmeter.media.leaks import find_leaks
from veilmeter.metrics.exposure import Finding
from veilmeter.results.audit import Leak


def stray_leak(name: str) -> Leak:
    return Leak(kind="extra_file", file=name, detail="a file that has no original")


def leaks_of(
    item: AuditItem, original: Source, protected: Source, rows: Judgements, options: AuditOptions
) -> list[Leak]:
    """The leaks in one protected file or sequence, whose targets were judged in `rows`."""
    leak = partial(Leak, file=item.protected_name)
    leaks = []
    if hidden := int(having(rows, Finding.UNDER_ALPHA).sum()):
        leaks.append(leak(kind="hidden_pixels", detail=f"{hidden:,} targets under transparency"))
    folder = protected.path if protected.path and protected.path.is_dir() else None
    # A picture track that was neither searched nor given a target stays a leak.
    judged = [
        number
        for number, frames in zip(protected.stream_numbers(), protected.cameras, strict=False)
        if options.search or np.isin(rows["frame"], frames).any()
    ]
    stems = {file.stem: file for file in original.files}
    for file in protected.files:
        name = item.protected_name
        if folder:
            name = f"{name}/{file.relative_to(folder).as_posix()}"
        earlier = stems.get(file.stem, original.files[0]) if original.files else None
        leaks += [
            leak(kind=kind, file=name, detail=detail, accepted=kind in options.accept)
            for kind, detail in find_leaks(file, earlier, judged)
        ]
    if folder:
        strays = stray_files(folder, protected.files)
        leaks += [stray_leak(f"{item.protected_name}/{name}") for name in strays]
    return leaks
