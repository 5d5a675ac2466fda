import json
import shutil

import pytest

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from tests.media.clips import encode, scene
from veilmeter import InputError
from veilmeter.annotations import write_mot


@pytest.fixture
def root(tmp_path):
    for seed, name in enumerate(["seq10", "seq2"]):
        mot_folder(tmp_path / "set" / name, *clip(6, seed=seed))
    return tmp_path / "set"


def run(source, boxes=None, **options):
    return veilmeter.evaluate(source, boxes, filters="blur@30", **options)


def manifest(root, text):
    (root / "set.TOML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return root / "set.TOML"


def test_a_folder_of_sequences_equals_listing_them(root, caplog):
    (root / "seqmaps").mkdir()
    together, listed = run(root), run([root / "seq2", root / "seq10"])
    assert together.means == listed.means
    assert [row.sequence for row in together.means] == ["seq2", "seq10", "cumulative"]
    assert "not MOT sequences: seqmaps" in caplog.text


def test_the_readers_warnings_reach_the_notes_without_folders(root):
    (root / "seqmaps").mkdir()
    (root / "seq2/seqinfo.ini").write_text("[Sequence]\nimDir=img1\nimWidth=192\nimHeight=144")
    boxes = root / "seq10/gt/gt.txt"
    boxes.write_text("Ground truth\n" + boxes.read_text())
    notes = run(root).notes
    assert notes[:3] == [
        "set: left out, as they are not MOT sequences: seqmaps.",
        "seq2: gt.txt: boxes drawn on 192x144 meet frames of 96x72, and are scaled to fit.",
        "seq10: gt.txt, line 1: skipped as a title: 'Ground truth'.",
    ]
    assert not any(str(root) in note for note in notes)


def test_the_result_records_which_boxes_were_chosen(root):
    listed = manifest(
        root, '[[sequence]]\nsource="seq2"\nframes="1:4:2"\n[[sequence]]\nsource="seq10"'
    )
    assert json.loads(run(listed, min_score=0.5).to_json())["settings"]["sequences"] == {
        "seq2": {"min_score": 0.5, "frames": "1:3:2"},
        "seq10": {"min_score": 0.5},
    }


def test_no_option_goes_unused_in_silence(root):
    assert "not to whole frames" in run(root / "seq2", whole_frame=True, labels="car").notes[0]
    listed = manifest(root, '[[sequence]]\nsource = "seq2"\nboxes = "seq2/gt/gt.txt"')
    with pytest.raises(InputError, match="--boxes would go unused"):
        run(listed, root / "seq10")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frames": "50:60"}, "has only frames 0 to 5"),
        ({"frames": "50:60", "whole_frame": True}, "has only frames 0 to 5"),
        ({"frames": "3"}, "no box of seq2 is left to score. Check --frames"),
        ({"min_score": float("-inf")}, "--min-score must be a number"),
    ],
)
def test_a_choice_that_cannot_be_scored_names_its_option(root, options, message):
    with pytest.raises(InputError, match=message):
        run(root / "seq2", **options)


def test_a_trackers_folder_is_matched_by_name(root, tmp_path):
    (tmp_path / "tracker").mkdir()
    write_mot(clip(6)[1][:2], tmp_path / "tracker/seq10.txt")
    with pytest.raises(InputError, match="0 entries named 'seq2'"):
        run(root, tmp_path / "tracker")
    write_mot(clip(6)[1][:5], tmp_path / "tracker/SEQ2.TXT")
    assert [each.boxes for each in run(root, tmp_path / "tracker").sequences] == [5, 2]


def test_faces_never_stand_in_for_one_sequences_boxes(root):
    shutil.rmtree(root / "seq2/gt")
    with pytest.raises(InputError, match="seq2 has no boxes"):
        run(root)


def test_a_manifest_has_paths_of_its_own_folder_and_shared_values(root):
    text = r"""
        frames = "0:2"
        [[sequence]]
        name = "Hall"
        source = 'seq2\img1'
        Boxes = "seq2/gt/gt.txt"
        thermal = "seq10"
        homography = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
        thermal-offset = 0
        [[sequence]]
        source = "seq10"
        frames = "4"
    """
    result = run(manifest(root, text))
    hall = run(root / "seq2", thermal=root / "seq10", frames="0:2")
    assert [(each.name, each.frames_scored) for each in result.sequences] == [
        ("Hall", 3),
        ("seq10", 1),
    ]
    assert [row.utility for row in result.summary[:2]] == [row.utility for row in hall.summary]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no sequence"),
        ("[sequence]\nsource = 'seq2'", r"\[\[sequence\]\]"),
        ("[[sequence]]\nsource = seq2", "is not TOML.*line 2"),
        ("a = " + "[" * 5000, "is not TOML"),
        ("[[sequence]]\nname = 'a'", "sequence 1 has no source"),
        ("[[sequence]]\nsource = 'seq2'\nbox = 'a'", "Did you mean 'boxes'"),
        ("[[sequence]]\nsource = 'seq2'\nfps = '25'", "fps must be a number"),
        ("[[sequence]]\nsource = 'seq2'\nlabels = [1]", "labels must be text"),
        ("[[sequence]]\nsource = 'seq3'", "seq3: No such file"),
        ("name = 'a'\n" + "[[sequence]]\nsource = 'seq2'\n" * 2, "'a' is taken"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_manifest_names_its_fault(root, text, message):
    with pytest.raises(InputError, match=message):
        run(manifest(root, text))


def test_another_tools_output_is_ranked_for_each_sequence(tmp_path, cli):
    (tmp_path / "tool").mkdir()
    for seed, name in enumerate(["a.mp4", "b.mp4"]):
        frames = scene(8, seed=seed)
        encode(tmp_path / name, frames)
        for frame in frames:
            frame[16:40, 24:56] = 0
        encode(tmp_path / "tool" / name, frames)
    write_mot(veilmeter.Boxes.of(range(8), [(28, 20, 24, 16)] * 8, 1), tmp_path / "boxes.txt")
    done = cli(
        *("evaluate", tmp_path / "a.mp4", tmp_path / "b.mp4", "--filters=blur@10", "--json"),
        *(f"--boxes={tmp_path / 'boxes.txt'}",) * 2,
        f"--protected=black={tmp_path / 'tool'}",
    )
    rows = [row for row in json.loads(done.stdout)["summary"] if row["origin"] == "protected"]
    assert [(row["sequence"], row["filter"]) for row in rows] == [("a", "black"), ("b", "black")]
    assert all(row["protection"] > 0.99 for row in rows)


def test_the_registration_is_among_the_inputs(root):
    (root / "rig.txt").write_text("1 0 0\n0 1 0\n0 0 1\n")
    result = run(root / "seq2", thermal=root / "seq10", homography=root / "rig.txt")
    assert [file.name for file in result.inputs] == ["seq2", "seq10", "gt.txt", "rig.txt"]
