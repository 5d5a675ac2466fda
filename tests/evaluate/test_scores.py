import math

import numpy as np
import pytest
from scipy import stats

import veilmeter
from tests import naive
from tests.evaluate.footage import clip, mot_folder
from tests.pictures import picture
from veilmeter import Boxes
from veilmeter.jobs.evaluate import chunks
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264
from veilmeter.results.statistics import bootstrap_ratio, interval_of_mean, welch_anova

FILTERS, INTENSITIES = ["blank", "blur", "pixelate", "cartoon"], [2, 3, 40]


@pytest.fixture(scope="module")
def result():
    return veilmeter.evaluate(*clip(), filters=FILTERS, intensity=INTENSITIES, per_box=True)


@pytest.fixture(scope="module")
def plain():
    """For each setting, each frame's list of (P, U, D), computed box by box."""
    images, boxes = clip()
    scores = {}
    for frame, (x, y, w, h) in zip(boxes.frame, boxes.xywh, strict=True):
        left, top, right, bottom = (max(0, math.floor(e + 0.5)) for e in (x, y, x + w, y + h))
        region = images[frame, top:bottom, left:right].copy()
        for name in FILTERS:
            for intensity in INTENSITIES if name != "blank" else [None]:
                out = naive.filtered(name, region, intensity or 1)
                row = [f(region, out) for f in (naive.protection, naive.utility, veilmeter.detail)]
                scores.setdefault((name, intensity), {}).setdefault(frame, []).append(row)
    return scores


def frame_means(frames):
    return np.array([np.mean(rows, axis=0) for rows in frames.values()])


def test_summary_equals_a_plain_loop(result, plain):
    assert [(row.filter, row.intensity) for row in result.summary] == list(plain)
    for row, frames in zip(result.summary, plain.values(), strict=True):
        means = frame_means(frames)
        assert [row.protection, row.utility, row.detail] == pytest.approx(means.mean(0), abs=2e-5)
        assert [row.protection_min, row.utility_min] == pytest.approx(means.min(0)[:2], abs=1e-4)
        worst = max(box[2] for rows in frames.values() for box in rows)
        assert row.detail_max == pytest.approx(worst, abs=1e-6)
        assert row.utility_interval[0] <= row.utility <= row.utility_interval[1]


def test_means_and_anova_equal_scipy(result, plain):
    samples = {
        name: np.mean([frame_means(plain[name, i]) for i in INTENSITIES], axis=0)
        for name in FILTERS[1:]
    }
    for row in result.means[1:]:
        assert [row.protection, row.utility] == pytest.approx(
            samples[row.filter].mean(0)[:2], abs=1e-5
        )
    for place, anova in enumerate(result.sequences[0].anova):
        expected = stats.f_oneway(
            *(sample[:, place] for sample in samples.values()), equal_var=False
        )
        assert anova.left_out == ["blank"]
        assert (anova.f, anova.p_value) == pytest.approx(tuple(expected), rel=1e-2)


def test_frame_box_and_track_scores(result, plain):
    frames, boxes, tracks = map(result.scores, ("frames", "boxes", "tracks"))
    column = frames.settings.index("blur@40")
    expected = plain["blur", 40]
    assert frames["frame"].tolist() == list(expected)
    assert frames["utility"][:, column] == pytest.approx(frame_means(expected)[:, 1], abs=1e-4)
    every_box = sorted(box[0] for rows in expected.values() for box in rows)
    assert np.sort(boxes["protection"][:, column]) == pytest.approx(every_box, abs=2e-5)
    assert tracks["track"].tolist() == [1, 2, 3]
    overall = tracks["utility_sum"][:, column].sum() / tracks["weight"][:, column].sum()
    assert overall == pytest.approx(result.summary[column].utility, abs=1e-6)


def test_jobs_change_no_number():
    one, many = (veilmeter.evaluate(*clip(), intensity="5:100:19", jobs=jobs) for jobs in (1, 5))
    assert one.to_json() == many.to_json()


def test_chunks_that_split_frames_and_settings_change_no_score(result, monkeypatch):
    monkeypatch.setattr(chunks, "SMALLEST_CHUNK", 1)
    monkeypatch.setattr(chunks, "USUAL_CHUNK", 1)
    split = veilmeter.evaluate(*clip(), filters=FILTERS, intensity=INTENSITIES, per_box=True)
    np.testing.assert_array_equal(
        split.scores("boxes")["utility"], result.scores("boxes")["utility"]
    )
    for ours, theirs in zip(split.rows(), result.rows(), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-12, nan_ok=True)


def test_cumulative_row_weighs_sequences_equally(tmp_path):
    folders = [mot_folder(tmp_path / f"{n}/same", *clip(n, seed=n)) for n in (30, 40)]
    result = veilmeter.evaluate(folders, filters="blur", intensity=30)
    first, second, both = result.means
    assert [row.sequence for row in result.means] == ["same", "same (2)", "cumulative"]
    assert both.utility == pytest.approx((first.utility + second.utility) / 2)
    assert both.detail_max == max(first.detail_max, second.detail_max)


def test_flagged_and_outside_boxes_are_counted_not_scored():
    xywh = [[0, 0, 20, 20], [5, 5, 20, 20], [200, 0, 9, 9], [3.6, 3, 0.3, 9]]
    boxes = Boxes.of(0, xywh, ignore=[False, True, False, False])
    result = veilmeter.evaluate(picture("photo", 50, 50), boxes, filters="blur=5")
    info = result.sequences[0]
    assert (info.boxes, info.boxes_ignored, info.boxes_outside) == (1, 1, 2)
    assert result.summary[0].protection_interval is None
    assert "2 of the boxes had no pixel" in result.notes[0]


def test_whole_frame_skips_perturb():
    image = picture("photo", 50, 60, colour=False)
    result = veilmeter.evaluate(image, whole_frame=True, filters="perturb,pixelate=20%")
    (row,) = result.summary
    assert (row.share, row.size, row.intensity) == (0.2, None, None)
    assert row.utility == pytest.approx(naive.utility(image, naive.pixelate(image, 10)), abs=1e-5)
    assert "perturb was skipped" in result.notes[0]


def test_many_tracks_are_resampled_as_tracks(result):
    assert result.sequences[0].resampled == "blocks of frames"
    crowd = veilmeter.evaluate(*clip(5, tracks=12), filters="blur=5")
    assert crowd.sequences[0].resampled == "tracks"


def test_welch_equals_scipy(rng):
    groups = [
        rng.normal(mean, spread, n) for mean, spread, n in [(0, 1, 9), (1, 3, 30), (0.5, 2, 5)]
    ]
    moments = np.array([(len(g), g.mean(), g.var(ddof=1)) for g in groups]).T
    test = welch_anova(*moments)
    assert (test.f, test.p_value) == pytest.approx(tuple(stats.f_oneway(*groups, equal_var=False)))


@pytest.mark.parametrize("units", [6, 30])
def test_intervals_cover_the_truth_about_95_times_in_100(rng, units):
    values = rng.normal(size=(2, units, 600))
    ends = np.array([bootstrap_ratio(v, np.ones_like(v), 0) for v in values])
    assert 0.9 < np.mean((ends[0, 0] < 0) & (ends[0, 1] > 0)) < 0.98
    joint = np.array([interval_of_mean(values[..., i].mean(1), ends[..., i]) for i in range(600)])
    assert 0.92 < np.mean((joint[:, 0] < 0) & (joint[:, 1] > 0)) < 0.99


def test_eth_sunnyday_matches_the_paper(data):
    # Every 12th frame at a tenth of the intensities; docs/methods.md has the whole sweep.
    result = veilmeter.evaluate(data / "ETH-Sunnyday", frames="0:353:12", intensity="5:95:10")
    paper = {
        "blank": (1.00, 0.00),
        "blur": (0.36, 0.44),
        "pixelate": (0.72, 0.37),
        "cartoon": (0.27, 0.68),
        "perturb": (0.13, 0.18),
    }
    assert [row.filter for row in result.means] == list(paper)
    for row in result.means:
        tolerance = 0.06 if row.filter == "cartoon" else 0.04
        assert (row.protection, row.utility) == pytest.approx(paper[row.filter], abs=tolerance)


@pytest.mark.parametrize("filters", ["blur=7", "blur=7,perturb"])
def test_a_video_in_many_chunks_scores_as_its_frames_do(tmp_path, monkeypatch, filters):
    monkeypatch.setattr(chunks, "SMALLEST_CHUNK", 1)
    frames = [picture("photo", 296, 296, seed=frame) for frame in range(30)]
    write_h264(tmp_path / "clip.mp4", frames, 25, crf=20)
    decoded = np.stack(list(open_source(tmp_path / "clip.mp4").read(range(30))))
    boxes = clip(tracks=2)[1]
    video, arrays = (
        veilmeter.evaluate(source, boxes, filters=filters, jobs=3, per_box=True).scores("boxes")
        for source in (tmp_path / "clip.mp4", decoded)
    )
    for score in ("protection", "utility", "detail"):
        np.testing.assert_array_equal(video[score], arrays[score])
