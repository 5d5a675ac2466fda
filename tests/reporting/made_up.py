"""Evaluate results with invented scores, of every shape that the report must draw."""

from statistics import fmean

from veilmeter.filters import parse_settings
from veilmeter.results.evaluate import (
    CUMULATIVE,
    Anova,
    BoxSizes,
    EvaluateResult,
    FilterMean,
    Scores,
    SequenceInfo,
    SummaryRow,
    Timeline,
)


def scores(protection, utility, detail, intervals=True):
    values = {"protection": protection, "utility": utility, "detail": detail}
    ends = {f"{k}_interval": (v - 0.02, v + 0.02) if intervals else None for k, v in values.items()}
    worst = {"protection_min": protection * 0.8, "utility_min": utility * 0.7 - 0.02}
    return values | ends | worst | {"detail_max": min(1, detail * 1.5)}


def row(name, protection, utility, detail, *, origin="filter", intervals=True, **fields):
    named = {"sequence": "street", "filter": name, "setting": name, "origin": origin}
    blank = dict.fromkeys(["intensity", "size", "share"])
    return SummaryRow(**named | blank | fields, **scores(protection, utility, detail, intervals))


def sweep(filters, intensity="10:100:10", sequence="street", intervals=True):
    reach = {"blur": 0.5, "pixelate": 0.9, "cartoon": 0.35}
    rows = []
    for setting in parse_settings(filters, intensity):
        name, part = setting.filter.name, min(1, setting.strength(40) / 45) ** 0.5
        made_up = {"blank": (1, 0, 0), "perturb": (0.12, 0.16, 0.4)}.get(name)
        top = reach.get(name, 0.6)
        fields = {"intensity": setting.intensity, "size": setting.native_size}
        rows.append(
            row(
                name,
                *made_up or (top * part, 1 - part * (0.4 + top / 2), 1 - part * (0.3 + top * 0.7)),
                setting=str(setting),
                sequence=sequence,
                share=setting.share,
                intervals=intervals,
                **fields,
            )
        )
    return rows


def result(rows, frames=20, **info):
    def mean(sequence, name, group):
        values = [fmean(getattr(r, key) for r in group) for key in list(Scores.model_fields)[:3]]
        made_up = scores(*values, group[0].protection_interval is not None)
        count = len({r.setting for r in group})
        return FilterMean(sequence=sequence, filter=name, settings=count, **made_up)

    names = list(dict.fromkeys(r.sequence for r in rows))
    filters = list(dict.fromkeys(r.filter for r in rows))
    means = [
        mean(sequence, name, group)
        for sequence in names + [CUMULATIVE] * (len(names) > 1)
        for name in filters
        if (group := [r for r in rows if r.filter == name and sequence in (r.sequence, CUMULATIVE)])
        and (sequence != CUMULATIVE or len({r.sequence for r in group}) == len(names))
    ]
    curves = {name: [None if t == 3 else t / frames for t in range(frames)] for name in filters}
    test = {"f": 12.5, "df_between": 2, "df_within": 30.2, "p_value": 1e-5}
    common = {
        "frames": frames,
        "frames_scored": frames,
        "width": 640,
        "height": 480,
        "fps": None,
        "boxes_from": "gt.txt",
        "boxes": 3 * frames,
        "boxes_ignored": 0,
        "boxes_outside": 0,
        "tracks": 3,
        "box_sizes": BoxSizes(width=(9, 40, 90), height=(9, 80, 99), shorter_side=(9, 40, 90)),
        "resampled": "tracks" if rows[0].protection_interval else None,
        "anova": [Anova(score="protection", filters=filters, left_out=filters[:1], **test)],
        "timeline": Timeline(
            frames=list(range(frames)), protection=curves, utility=curves, detail_max=curves
        ),
    }
    return EvaluateResult(
        detail_version=1,
        settings={"filters": filters},
        inputs=[{"name": name, "size": 1} for name in names],
        sequences=[SequenceInfo(name=name, **common | info) for name in names],
        summary=rows,
        means=means,
    )
