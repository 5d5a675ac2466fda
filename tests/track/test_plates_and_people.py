"""The kinds that need the large networks, from footage to cover."""

import os
import subprocess

import cv2
import numpy as np
from PIL import Image

import veilmeter
from tests.track.test_track import cluster, same  # noqa: F401
from veilmeter.portrait import portrait


def test_a_plate_is_covered_by_default_and_not_with_find_faces():
    picture = np.full((120, 320, 3), 235, np.uint8)
    cv2.putText(picture, "KX57 RTE", (70, 72), cv2.FONT_HERSHEY_DUPLEX, 1.1, (40, 40, 40), 2)
    ink = picture[..., 0] < 200
    result = veilmeter.apply([picture])
    assert not result.frames[0][ink].any()
    assert result.files[0].boxes_from == "tracked faces and plates"
    assert veilmeter.apply([picture], find="faces").files[0].outcome == "withheld"


def test_a_cluster_finds_the_same_people(cluster, tmp_path):  # noqa: F811
    Image.fromarray(portrait()).resize((128, 150)).save(tmp_path / "in.png")
    alone = veilmeter.track(tmp_path / "in.png", find="people")
    assert set(alone.label) == {"people"}
    same(veilmeter.track(tmp_path / "in.png", find="people", scheduler=cluster.address), alone)


def test_without_a_model_nothing_is_written_and_the_way_out_is_named(command, tmp_path):
    Image.fromarray(portrait()).save(tmp_path / "in.png")
    bare = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1", "VEILMETER_MODELS": ""}
    arguments = "apply", "in.png", "-o", "out.png", "--detector", "viola-jones"
    done = subprocess.run(
        [*command, *arguments], cwd=tmp_path, env=os.environ | bare, capture_output=True, text=True
    )
    assert (done.returncode, "--find faces" in done.stderr) == (2, True)
    assert not (tmp_path / "out.png").exists()
