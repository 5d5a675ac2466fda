import csv
import json
import shutil

import cv2
import numpy as np
import pytest

import veilmeter
from tests.browser import PHONE, overflows
from tests.faces import needs_yunet, paste_face, plain
from tests.recognition.sets import (
    made_up_people,
    measure,
    no_face,
    rank1,
    row_of,
    save,
    thumbnail,
    write_people,
)
from veilmeter import CustomFilter, InputError
from veilmeter.core.geometry import iou
from veilmeter.filters import parse_setting
from veilmeter.jobs.faces import attack, scenes
from veilmeter.jobs.faces.search import still_detected
from veilmeter.vision.detect import ViolaJones


def invert(region):
    return 255 - region


def test_orl_gives_the_known_rates(data):
    filters = "mask=0.9,pixelate=22,blank"
    result = measure(data / "ORL", gallery=5, filters=filters, recognizers="pca,lda,lbp")
    clear, mask, blocks, blank = result.summary
    assert rank1(clear, "pca") == pytest.approx(0.91, abs=0.03)
    assert rank1(clear, "lbp") == pytest.approx(0.92, abs=0.03)
    assert mask.protection > 0.95 and rank1(mask, "pca") < 0.1 and mask.risk >= 0.85
    assert rank1(mask, "pca", "restore") >= 0.85
    assert blocks.risk >= 0.80
    assert result.chance == 0.025
    assert [blank.risk, *blank.risk_interval] == pytest.approx([0.025] * 3)
    assert all(row.classical_only for row in result.summary)
    assert veilmeter.recommend(result).setting == "blank"


@needs_yunet
def test_london_is_found_named_and_unmasked(data):
    pytest.importorskip("dlib")
    result = veilmeter.faces(data / "London", filters="mask=0.9,blank")
    clear, mask, blank = result.summary
    assert clear.detection >= 0.95 and rank1(clear, "dlib") >= 0.95
    assert rank1(mask, "dlib", "restore") >= 0.95
    assert rank1(mask, "pca") < 0.1 and rank1(mask, "pca", "restore") > rank1(clear, "pca") - 0.05
    assert blank.risk == pytest.approx(1 / 51)
    assert (blank.detection, blank.intelligibility_loss) == (0, clear.detection)
    skipped = {each.name: each.skipped for each in result.recognizers if each.skipped}
    assert "two gallery pictures" in skipped.pop("lda") and list(skipped) == ["sface"]
    assert blank.risk_published >= 0.75 and veilmeter.recommend(result).whole_people
    advice = veilmeter.recommend(result, box_only=True)
    assert (advice.setting, advice.identity_tested, advice.too_small) == ("blank", True, False)


def test_searching_at_one_size_agrees_with_a_full_search(data):
    detector, agreed = ViolaJones(), []
    for file in sorted(data.glob("London/*/2*.jpg"))[:6]:
        image = cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)
        box = detector(image).xywh[0]
        left, top, side, _ = box.astype(int)
        for setting in ("pixelate=22", "pixelate=45", "mask=0.8"):
            changed, place = image.copy(), np.s_[top : top + side, left : left + side]
            changed[place] = parse_setting(setting).apply(image[place])
            found = (iou(detector(changed).xywh, box) >= 0.5).any()
            agreed.append((found, still_detected(detector, changed, box, box)))
    assert set(agreed) == {(True, True), (False, False)}


def test_attackers_who_know_a_users_filter_undo_it():
    result = measure(made_up_people(), filters=[invert], recognizers="pca,lda,lbp")
    row = result.summary[1]
    for recognizer in ("pca", "lda", "lbp"):
        assert rank1(row, recognizer) < 0.4
        assert rank1(row, recognizer, "parrot") == rank1(row, recognizer, "restore") == 1
    assert (row.risk, row.recognition[0].privacy_gain) == (1, 1 - row.recognition[0].rank1)


def test_blank_is_at_chance_however_uneven_the_set():
    people = made_up_people(12, 12)
    uneven = {name: own[: 12 if name == "p3" else 2] for name, own in people.items()}
    result = measure(uneven, gallery=1, recognizers=["pca", "lbp", thumbnail])
    for each in result.summary[1].recognition:
        assert each.cmc == pytest.approx(np.array(result.cmc_ranks) / 12, abs=1e-4)
        assert each.tar == pytest.approx(result.far)


def test_coarse_colour_gives_people_away():
    random = np.random.default_rng(0)
    tints = random.integers(-30, 30, (12, 2))
    people = {
        str(person): [
            (random.normal(128, 5, (40, 40, 3)) + np.array([a, -a * 0.51 - b * 0.19, b])).astype(
                "u1"
            )
            for _ in range(2)
        ]
        for person, (a, b) in enumerate(tints)
    }
    row = measure(people, filters="pixelate=100%", recognizers="pca,colour").summary[1]
    assert rank1(row, "pca", "parrot") < 0.4 and row.risk > 0.9


def test_each_picture_is_embedded_once_for_a_setting():
    calls = []

    def counting(face):
        calls.append(1)
        return thumbnail(face)

    measure(made_up_people(), filters="blur=3,blur=5", recognizers=counting)
    gallery = probes = 16
    assert len(calls) == gallery + probes + 2 * (gallery + probes + probes)  # the last, restored


def test_threads_blocks_and_memory_change_no_number(monkeypatch):
    options = {"filters": "pixelate=20,blur=25", "recognizers": "pca,lda,lbp"}
    people = made_up_people(12)
    first = measure(people, jobs=2, **options).to_json()
    monkeypatch.setattr(attack, "BLOCK", 5)
    monkeypatch.setattr(scenes, "KEPT_BYTES", 0)
    assert measure(people, jobs=1, **options).to_json() == first


def test_dask_gives_the_same_result(cluster, tmp_path):
    folder = write_people(tmp_path / "set", made_up_people())
    tool = write_people(tmp_path / "tool", made_up_people(), invert)
    options = {"filters": "pixelate=20,blank", "protected": {"tool": tool}}
    options |= {"recognizers": "pca,lda,lbp", "detectors": "viola-jones"}
    remote = measure(folder, scheduler=cluster.address, **options)
    assert remote.to_json() == measure(folder, **options).to_json()


@pytest.mark.parametrize("change", [None, "pixels", "gallery", "recognizers", "no version"])
def test_a_failed_run_resumes_unless_something_changed(tmp_path, monkeypatch, change):
    monkeypatch.setattr("veilmeter.reporting.write_report", lambda *_, **__: None)
    people, calls = made_up_people(), []
    folder = write_people(tmp_path / "set", people)

    def counting(region):
        calls.append(1)
        return 255 - region

    def run(last, out=tmp_path / "out", **options):
        first = CustomFilter(counting, version=None if change == "no version" else "1")
        filters = [first, CustomFilter(last, name="last")]
        return measure(folder, filters=filters, detectors="viola-jones", out=out, **options)

    with pytest.raises(InputError, match="ZeroDivisionError"):
        run(lambda region: 1 / 0)
    for chunk in (tmp_path / ".veilmeter-resume-out").iterdir():
        assert all(values.dtype != np.uint8 for values in np.load(chunk).values())
    if change == "pixels":
        save(folder / "p1/4.png", people["p1"][3] // 2)
    options = {"gallery": {"gallery": 1}, "recognizers": {"recognizers": "lbp"}}.get(change, {})
    calls.clear()
    resumed = run(invert, **options)
    assert bool(calls) == bool(change)
    assert resumed.to_json() == run(invert, out=None, **options).to_json()


def test_another_tool_scores_as_the_same_filter_would(tmp_path):
    people, mask = made_up_people(), parse_setting("mask=0.9").apply
    folder = write_people(tmp_path / "set", people)
    tool = write_people(tmp_path / "tool", people, mask, ".BMP")
    _, ours, theirs = measure(folder, filters="mask=0.9", protected={"tool": tool}).summary
    names = {"filter", "setting", "strength", "unit", "origin"}
    assert theirs.model_dump(exclude=names) == ours.model_dump(exclude=names)
    assert (theirs.filter, theirs.origin) == ("tool", "protected")


@pytest.mark.parametrize("tool_does", [np.zeros_like, invert])
def test_what_a_tool_failed_to_protect_counts_as_clear(tmp_path, tool_does):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    tool = write_people(tmp_path / "tool", people, tool_does)
    (tool / "p0/3.png").unlink()
    (tool / "p1/3.png").write_text("damaged")
    shutil.copy(folder / "p2/3.png", tool / "p2/3.png")
    save(tool / "p3/3.png", np.zeros((10, 90), np.uint8))
    result = measure(folder, protected={"tool": tool})
    row = row_of(result, "tool")
    assert row.unprotected == 4
    assert row.risk == pytest.approx(1 if tool_does is invert else (4 + 12 / 8) / 16)
    assert row.risk_interval[0] < row.risk
    assert any("4 of 16 probes" in note for note in result.notes)


def test_a_tools_folder_must_match_the_set(tmp_path):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    save(tmp_path / "flat/3.png", people["p0"][2] * 0)
    with pytest.raises(InputError, match="no picture named like a probe"):
        measure(folder, protected={"tool": tmp_path / "flat"})
    with pytest.raises(InputError, match="names two things"):
        measure(folder, protected={"blank": folder})
    for person, own in people.items():
        save(tmp_path / "probes" / person / "3.png", invert(own[2]))
    notes = measure(folder, protected={"tool": tmp_path / "probes"}).notes
    assert any("8 probes are of people with no treated gallery" in note for note in notes)


def test_missed_faces_count_end_to_end_and_never_as_privacy():
    def framed(face, mark):
        picture = np.pad(face, 20)
        picture[0, 0] = mark
        return picture

    def strict(image):
        return [[20, 20, 40, 48]] if image[0, 0, 0] == 0 and image.any() else []

    def lenient(image):
        return [[20, 20, 40, 48]] if image[0, 0, 0] < 2 else []

    marks = {("p0", 3): 1, ("p1", 3): 1, ("p2", 3): 2, ("p3", 0): 2}
    people = {
        name: [framed(face, marks.get((name, n), 0)) for n, face in enumerate(own)]
        for name, own in made_up_people().items()
    }
    result = measure(people, cropped=False, detectors=[strict, lenient])
    clear, blank = result.summary
    assert (result.face_set.probes, result.face_set.probes_filtered) == (16, 13)
    assert result.face_set.left_out == {"a gallery picture with no face found": 1}
    assert (clear.detection, clear.risk, blank.intelligibility_loss) == (13 / 16, 1, 13 / 16)
    assert blank.risk == pytest.approx(1 / 8)
    assert blank.risk_end_to_end == pytest.approx((13 / 8 + 3) / 16)


@needs_yunet
def test_the_subject_is_found_beside_a_bystander_in_a_large_photo():
    def photo(x, level):
        frame = plain(1400, 900, level)
        paste_face(frame, 40, 40, 60)
        paste_face(frame, x, 300, 240)
        return frame

    people = {"a": [photo(500, 100), photo(600, 101)], "b": [photo(520, 102), photo(560, 103)]}
    result = veilmeter.faces(people, filters="blur=3,blank", recognizers="pca")
    assert [row.detection for row in result.summary] == [1, 1, 0]
    assert result.face_set.eye_distance[0] > 70


def test_mixed_sizes_and_colours_are_compared_and_split_by_size():
    people = made_up_people(size=(120, 144))
    for own in people.values():
        own[3] = np.dstack([cv2.resize(own[3], (30, 36), interpolation=cv2.INTER_AREA)] * 3)
    result = measure(people, filters="pixelate=36")
    assert [(size.low, size.probes) for size in result.face_sizes] == [(0, 8), (24, 8)]
    small, large = result.summary[1].by_size
    assert result.clear.risk == 1 and small.risk < 0.7 and large.risk == 1


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bit_stills_share_one_window(tmp_path, suffix):
    people = made_up_people()
    folder = write_people(tmp_path, people, lambda face: face.astype(np.uint16) + 6743, suffix)
    (folder / f"p0/5{suffix}").write_text("damaged")
    result, pixels = measure(folder, filters="blur=9"), np.array(list(people.values()))
    assert result.face_set.window == (6743 + int(pixels.min()), 6743 + int(pixels.max()))
    assert result.clear.risk == 1
    assert result.summary[1].utility < 0.9


def test_perturb_needs_surroundings():
    result = measure(made_up_people(), filters="perturb,blank")
    assert [row.setting for row in result.summary] == ["none", "blank"]
    assert "perturb was skipped" in result.notes[0]


def test_no_face_is_a_message_and_no_rate():
    with pytest.raises(InputError, match=r"no face was found.*--cropped"):
        measure(made_up_people(), cropped=False, detectors=no_face)


def test_the_command_writes_its_folder_and_marks_a_classical_risk(cli, tmp_path, open_page):
    folder = write_people(tmp_path / "set", made_up_people(12))
    tool = write_people(tmp_path / "tool", made_up_people(12), invert)
    out = tmp_path / "out"
    options = "--filters", "mask=0.5:0.9:0.4,blank", "--recognizers", "pca,lbp"
    done = cli("faces", folder, "--cropped", *options, "--protected", f"<b>tool={tool}", "-o", out)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("classical only") == 5
    stored = json.loads((out / "result.json").read_text())
    assert [row["strength"] for row in stored["summary"]] == [None, 0.5, 0.9, None, None]
    assert str(tmp_path) not in json.dumps(stored)
    assert veilmeter.load_result(out).to_json() == (out / "result.json").read_text()
    with (out / "summary.csv").open() as file:
        assert {row["classical_only"] for row in csv.DictReader(file)} == {"True"}
    assert (out / "figures/loss-and-gains-1.pdf").exists()
    page = open_page((out / "report.html").as_uri(), PHONE)
    assert "Use blank" in page.locator(".callout").first.inner_text()
    text = page.inner_text("body")
    assert "P is high where identity survives" in text and "Risk (classical only)" in text
    assert "<b>tool" in text
    assert not overflows(page)
