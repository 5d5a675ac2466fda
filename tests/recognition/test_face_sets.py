"""FERET, SCface and ChokePoint are tested on their real names and points, with other pixels."""

import json
import shutil

import cv2
import numpy as np
import pytest

from tests.recognition.sets import made_up_people, measure, save, write_people
from veilmeter import InputError
from veilmeter.core.options.measuring import SetOptions
from veilmeter.datasets.faces import open_face_set
from veilmeter.datasets.faces.research import read_eye_table


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def listing(path, **options):
    pictures = open_face_set(path, SetOptions(**options)).pictures
    return [(each.person, each.source.stem, each.in_gallery) for each in pictures]


def test_the_first_pictures_in_natural_order_are_the_gallery(tmp_path):
    touch(tmp_path, "a/10.png", "a/2.PNG", "a/1.jpg", "a/.hidden.png", "a/notes.txt", "b/1.png")
    expected = [("a", "1", True), ("a", "2", False), ("a", "10", False), ("b", "1", True)]
    assert listing(tmp_path) == expected
    assert [row[2] for row in listing(tmp_path, gallery=2)] == [True, True, False, True]


def test_gallery_and_probe_folders(tmp_path):
    touch(tmp_path, "Gallery/Ann.jpg", "Gallery/bo/x.jpg", "probes/ann/1.jpg", "probes/cy/1.jpg")
    expected = [("ann", "Ann", True), ("bo", "x", True), ("ann", "1", False)]
    assert (
        listing(tmp_path) == listing(tmp_path / "Gallery", probes=tmp_path / "probes") == expected
    )
    left_out = open_face_set(tmp_path, SetOptions()).left_out
    assert left_out == {"of someone with no gallery picture": ["cy/1.jpg"]}


def test_people_are_drawn_by_the_seed(tmp_path):
    touch(tmp_path, *(f"{person}/{n}.png" for person in range(30) for n in (1, 2)))
    first, again, other = (listing(tmp_path, people=5, seed=seed) for seed in (1, 1, 2))
    assert len(first) == 10 and first == again != other


@pytest.mark.parametrize(
    "text",
    [
        "path,person,role\nx/1.png,Ann,gallery\nx/2.png,Ann,probe\nx/3.png,Bo,gallery\n",
        "\ufeffMy set\r\n\r\nRole;Subject;File\r\nGallery;Ann;x\\1.png\r\n;;\r\n"
        "PROBE;ann\u00a0;x/2.png\r\ngallery;Bo;x/3.png",
        'image\tid\n"x/1.png"\tAnn\nx/2.png\tAnn\nx/3.png\tBo\n',
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    (tmp_path / "set.csv").write_text(text, encoding="utf-8", newline="")
    assert listing(tmp_path / "set.csv") == [
        ("Ann", "1", True),
        ("Ann", "2", False),
        ("Bo", "3", True),
    ]
    assert open_face_set(tmp_path / "set.csv", SetOptions()).files[0] == tmp_path / "x/1.png"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.png,Ann\nb.png,Bo\n", "needs a header"),
        ("path,person,role\na.png,Ann,galery\n", "line 2: the role is 'galery'"),
        ("path,person\na.png,Ann\nb.png,\n", "line 3: the path or the person is missing"),
        ("path,person\na.png,Ann\nb.png,Bo,Cy\n", "line 3: the row has 3 values"),
        ("path,person,x,y\na.png,Ann,1,2\n", "only some of the columns"),
        ("path,person,x,y,w,h\na.png,Ann,1,2,three,4\n", "line 2: 'three' is not a number"),
    ],
)
def test_a_bad_manifest_names_its_fault(tmp_path, text, message):
    (tmp_path / "set.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        listing(tmp_path / "set.csv")


def test_a_manifests_boxes_are_filtered_with_no_detector(tmp_path):
    people, lines = made_up_people(), ["path,person,x,y,w,h"]
    for person, own in people.items():
        for n, face in enumerate(own):
            save(tmp_path / f"{person}-{n}.png", np.pad(face, [(9 * n, 5), (7, 3 * n)]))
            lines.append(f"{person}-{n}.png,{person},7,{9 * n},40,48")
    (tmp_path / "set.csv").write_text("\n".join([*lines, "absent.png,p0,,,,"]))
    result = measure(tmp_path / "set.csv", cropped=False, filters="pixelate=16")
    assert result.summary == measure(people, filters="pixelate=16").summary
    assert result.face_set.left_out == {"unreadable": 1}


def test_unreadable_pictures_and_copies_are_counted(tmp_path):
    people = made_up_people()
    folder = write_people(tmp_path, people)
    (folder / "p0/3.png").write_bytes((folder / "p0/3.png").read_bytes()[:200])
    (folder / "p1/4.png").unlink()
    save(folder / "p1/4.bmp", people["p1"][0])
    for name in ("p2/1.png", "p2/2.png"):
        (folder / name).write_bytes(b"")
    result = measure(folder)
    assert result.face_set.left_out == {
        "unreadable": 3,
        "a probe that is in the gallery too": 1,
        "of someone with no gallery picture": 2,
    }
    assert (result.face_set.probes, result.chance, result.clear.risk) == (12, 1 / 7, 1)
    assert any("in the gallery too: p1/4.bmp" in note for note in result.notes)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["a/1.png", "a/2.png"], [], "only one person"),
        (["1.png", "2.png"], [], "a folder for each person"),
        (["a/1.png", "b/1.png"], [], "has no probes"),
        (["a/1.png", "a/2.png", "b/1.png"], ["--gallery", 2], "has no probes"),
        (["a/1.png", "a/2.png", "b/1.png"], ["--gallery", 0], "at least 1"),
        (["a/1.png", "a/2.png", "b/1.png"], ["--distance", "far"], "SCface only"),
        (["a/1.png", "a/2.png", "b/1.png"], [], "Left out as unreadable: 3"),
        (["notes.txt"], [], "holds no pictures"),
    ],
)
def test_a_set_that_gives_no_rate_is_refused(cli, tmp_path, names, options, message):
    done = cli("faces", touch(tmp_path, *names), "--recognizers", "pca", *options)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("name", ["feret_coords.3368", "scface_annotations.txt"])
def test_eye_files_give_their_known_values(samples, name):
    expected = json.loads((samples / "formats/expected.json").read_text())
    expected = expected.get("files", expected)[f"faces/{name}"]
    eyes = read_eye_table(samples / "formats/faces" / name)
    assert len(eyes) == expected["records"]
    for record in expected["first"]:
        assert list(eyes[record["name"]]) == record["eye_image_left"] + record["eye_image_right"]


def face_at(face, eyes, size):
    """An ORL face, warped so that its eyes lie at these pixels."""
    matrix, _ = cv2.estimateAffinePartial2D(
        np.array([[28.0, 52], [64, 52]]), np.reshape(eyes, (2, 2))
    )
    return cv2.warpAffine(face, matrix, size, borderValue=90)


def test_feret_is_split_by_its_names_and_aligned_by_its_eyes(samples, orl, tmp_path):
    coordinates = samples / "formats/faces/feret_coords.3368"
    shutil.copy(coordinates, tmp_path)
    eyes = {name: at for name, at in read_eye_table(coordinates).items() if name < "00011"}
    for name, at in eyes.items():
        save(tmp_path / f"images/{name}.tif", face_at(orl[int(name[:5]), 0], at, (256, 384)))
    pictures = open_face_set(tmp_path, SetOptions()).pictures
    assert [(p.source.stem, p.person, p.in_gallery, p.eyes) for p in pictures] == [
        (name, name[:5], name[5:7] == "fa", at) for name, at in eyes.items() if name[5] == "f"
    ]
    result = measure(tmp_path, cropped=False, detectors="viola-jones")
    assert result.face_set.layout == "feret"
    assert result.clear.detection > 0.8 and result.clear.risk == 1
    assert result.summary[1].risk == pytest.approx(result.chance)


def test_colour_feret_has_a_text_file_for_each_picture(tmp_path):
    names = ["00545_940519_fa", "00545_940519_fb_a", "00545_940519_hl_a", "00546_940519_fa"]
    touch(tmp_path, *(f"images/{name[:5]}/{name}.ppm" for name in names), f"truth/{names[0]}.txt")
    text = "pose=fa\nleft_eye_coordinates=326 332\nright_eye_coordinates=202 334\n"
    (tmp_path / f"truth/{names[0]}.txt").write_text(text)
    face_set = open_face_set(tmp_path, SetOptions())
    assert [(each.in_gallery, each.eyes) for each in face_set.pictures] == [
        (True, (202, 334, 326, 332)),
        (False, None),
        (True, None),
    ]


@pytest.mark.parametrize(("distance", "number"), [("far", "1"), ("mid", "2"), ("close", "3")])
def test_scface_is_read_by_distance(samples, tmp_path, distance, number):
    file = samples / "formats/faces/scface_annotations.txt"
    eyes = read_eye_table(file)
    touch(tmp_path, *(f"{part}/{name}.JPG" for name in eyes for part in ("all", "copies")))
    pictures = open_face_set(tmp_path, SetOptions(eyes=file, distance=distance)).pictures
    assert {p.source.stem[3:] for p in pictures if p.in_gallery} == {"_frontal"}
    probes = [p for p in pictures if not p.in_gallery]
    assert len(probes) == 50
    assert {p.source.stem[3:] for p in probes} == {f"_cam{n}_{number}" for n in range(1, 6)}
    assert all(p.eyes == eyes[p.source.stem] and p.person == p.source.stem[:3] for p in pictures)


def test_chokepoint_names_frames_and_keeps_sequences_apart(samples, tmp_path):
    touch(tmp_path, *(f"P1E_S1_C1/{frame:08}.jpg" for frame in range(1000)), "truth/keep")
    real = samples / "formats/faces/chokepoint_P1E_S1_C1.xml"
    with pytest.raises(InputError, match="no ChokePoint XML"):
        listing(tmp_path)
    shutil.copy(real, tmp_path / "truth/P1E_S1_C1.xml")
    face_set = open_face_set(tmp_path, SetOptions())
    assert (len(face_set.pictures), len(face_set.left_out["of an unknown person"])) == (131, 172)

    touch(tmp_path, *(f"P2E_S1_C1.2/{frame:08}.jpg" for frame in range(1600)))
    shutil.copy(real.with_name("chokepoint_P2E_S1_C1.2.xml"), tmp_path / "truth")
    pictures = open_face_set(tmp_path, SetOptions()).pictures
    first = pictures[131]
    assert len(pictures) == 131 + 295
    assert (first.name, first.person) == ("P2E_S1_C1.2/00000159.jpg", "0015")
    assert first.eyes == (793, 160, 803, 160)

    touch(tmp_path, *(f"P1E_S2_C1/{frame:08}.jpg" for frame in range(1000)))
    shutil.copy(real, tmp_path / "truth/P1E_S2_C1.xml")
    pictures = open_face_set(tmp_path, SetOptions()).pictures
    assert {p.in_gallery for p in pictures if p.name.startswith("P1E_S1")} == {True}
    assert {p.in_gallery for p in pictures if p.name.startswith("P1E_S2")} == {False}
