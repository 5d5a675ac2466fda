import hashlib
from dataclasses import replace

import huggingface_hub
import pytest

from veilmeter.errors import VeilmeterError
from veilmeter.vision.detect import choose_detector
from veilmeter.vision.models import YUNET

MODEL = replace(YUNET, sha256=hashlib.sha256(b"weights").hexdigest())


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub that serves the file it returns, if that exists, and an empty cache and folder."""
    served = tmp_path / "served.onnx"

    def download(repository, file):
        assert (repository, file) == (YUNET.repository, YUNET.file)
        if not served.exists():
            raise ConnectionError
        return str(served)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setenv("VEILMETER_MODELS", str(tmp_path))
    return served


def test_the_folder_comes_before_the_hub(hub, tmp_path):
    hub.write_bytes(b"weights")
    assert MODEL.path() == hub
    (tmp_path / MODEL.file).write_bytes(b"weights")
    assert MODEL.path() == tmp_path / MODEL.file


def test_a_cached_file_needs_no_hub(hub, tmp_path, monkeypatch):
    cached = tmp_path / "cached"
    cached.write_bytes(b"weights")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: str(cached))
    assert MODEL.path() == cached


@pytest.mark.parametrize("name", ["served.onnx", MODEL.file])
def test_another_file_is_refused(hub, tmp_path, name):
    (tmp_path / name).write_bytes(b"a login page")
    with pytest.raises(VeilmeterError, match=f"{name}: is not the YuNet model"):
        MODEL.path()


def test_no_model_is_an_error_with_both_mends(hub, tmp_path, monkeypatch):
    with pytest.raises(VeilmeterError, match="--detector viola-jones") as error:
        choose_detector("yunet")
    assert f"{YUNET.file} into {tmp_path}" in str(error.value)
    monkeypatch.delenv("VEILMETER_MODELS")
    with pytest.raises(VeilmeterError, match="set VEILMETER_MODELS"):
        choose_detector("yunet")
