import hashlib

import pytest
from huggingface_hub import constants

from veilmeter.vision.graph_cache import cached_graph
from veilmeter.vision.models import Model


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("VEILMETER_MODELS", str(tmp_path))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "weights").write_bytes(b"abc")
    return Model("Net", "some/net", "weights", hashlib.sha256(b"abc").hexdigest(), "")


def test_a_graph_is_built_once_and_again_if_it_is_damaged(model):
    built = []

    def build(file):
        built.append(file)
        return file.read_bytes().upper()

    stored = cached_graph(model, build)
    assert cached_graph(model, build) == stored
    assert len(built) == 1
    stored.write_bytes(b"AB")
    assert cached_graph(model, build).read_bytes() == b"ABC"


def test_a_cache_that_cannot_be_written_stops_nothing(model, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert cached_graph(model, lambda file: file.read_bytes().upper()) == b"ABC"
