"""With its models at hand, Veilmeter opens no connection and leaves no device id."""

import json
import os
import subprocess
import sys
from itertools import product

import PIL.Image
import pytest

from tests.pictures import PORTRAIT

#: Stops any use of the network from Python. ONNX Runtime's own shows as files in the home folder.
WATCHED = """
import json, os, sys

def watch(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, details, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(watch)
from veilmeter.cli import run
for line in json.loads(sys.argv[1]):
    assert run(line.split()) == 0, line
assert "onnxruntime" in sys.modules
"""
#: A worker's first contact with Veilmeter is to unpickle its job.
WORKER = """
import pickle
pickle.loads(b"cveilmeter.execution.cluster\\n_Job\\n.")
import onnxruntime
"""


@pytest.fixture
def leftovers(tmp_path):
    """Run a program as a new user; returns the files that it left in their home folder."""
    home = tmp_path / "home"
    home.mkdir()

    def run(program, *arguments, **variables):
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        own = {"HOME": str(home), "MPLCONFIGDIR": str(tmp_path / "fonts"), **variables}
        command = [sys.executable, "-c", program, *arguments]
        subprocess.run(command, cwd=tmp_path, env=kept | own, check=True)
        # Fonts and Veilmeter's converted models are kept there, and identify nobody.
        files = (file for file in home.rglob("*") if file.is_file() and file.suffix != ".onnx")
        return [file for file in files if "fontconfig" not in file.parts]

    return run


def test_the_commands_tell_no_one(leftovers, samples, tmp_path):
    PIL.Image.fromarray(PORTRAIT).save(tmp_path / "in.png")
    for person, picture in product(range(3), range(2)):
        (tmp_path / f"people/{person}").mkdir(parents=True, exist_ok=True)
        face = PIL.Image.fromarray(PORTRAIT).rotate(120 * person + 9 * picture).resize((48, 48))
        face.save(tmp_path / f"people/{person}/{picture}.png")
    lines = [
        "track in.png --find faces -o faces.txt",
        "preview in.png --boxes faces.txt -o preview.png",
        "apply in.png --find faces -o out.png",
        "audit in.png out.png --find faces -o audit",
        "evaluate in.png --filters pixelate@50 -o scores",
        "faces people --cropped --recognizers lbp --filters blank -o risk",
        "recommend risk",
        "study create in.png --boxes faces.txt --filters pixelate@50 -o study",
        "demo",
        "report audit scores risk",
    ]
    assert leftovers(WATCHED, json.dumps(lines), VEILMETER_MODELS=str(samples / "models")) == []


def test_a_worker_leaves_no_device_id(leftovers):
    pytest.importorskip("distributed")
    assert leftovers(WORKER) == []
