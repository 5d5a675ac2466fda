import hashlib
import logging
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants, file_download

from veilmeter.core.errors import VeilmeterError
from veilmeter.vision.detect import choose_detector
from veilmeter.vision.models import YUNET

WEIGHTS = b"weights" * 1000
MODEL = replace(YUNET, sha256=hashlib.sha256(WEIGHTS).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on this machine, an empty cache and folder, and a user who is logged in."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.content = [], 200, WEIGHTS
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        monkeypatch.setenv("VEILMETER_MODELS", str(tmp_path))
        assert file_download.hf_hub_url("a/b", "c").startswith(address)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_announced_anonymous_and_made_once(hub, caplog):
    with caplog.at_level(logging.INFO, "veilmeter"):
        assert MODEL.path().read_bytes() == WEIGHTS
    assert "Downloading the YuNet model (7.0 kB)" in caplog.text
    assert {path for path, _ in hub.requests} == {f"/{MODEL.repository}/resolve/main/{MODEL.file}"}
    for _, headers in hub.requests:
        assert "Authorization" not in headers
        assert "hf_made_up" not in str(headers)
        told = {part.split("/")[0] for part in headers["User-Agent"].split("; ")}
        assert told == {"unknown", "hf_hub", "python"}
    hub.requests.clear()
    assert MODEL.path().read_bytes() == WEIGHTS
    assert not hub.requests


@pytest.mark.parametrize("file", ["a.onnx", "folder/a.onnx"])
def test_the_folder_comes_before_the_hub(hub, tmp_path, file):
    (tmp_path / "a.onnx").write_bytes(WEIGHTS)
    assert replace(MODEL, file=file).path() == tmp_path / "a.onnx"
    assert not hub.requests


@pytest.mark.parametrize("local", [False, True])
def test_another_file_is_refused(hub, tmp_path, local):
    hub.content = b"a login page"
    if local:
        (tmp_path / MODEL.file).write_bytes(hub.content)
    with pytest.raises(VeilmeterError, match=f"{MODEL.file}: is not the YuNet model"):
        MODEL.path()


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_an_error_with_both_mends(hub, tmp_path, monkeypatch, status):
    hub.status = status
    with pytest.raises(VeilmeterError, match="--detector viola-jones") as error:
        choose_detector("yunet")
    assert f"the hub refused (HTTP {status})" in str(error.value)
    assert f"{YUNET.file} into {tmp_path}" in str(error.value)
    monkeypatch.delenv("VEILMETER_MODELS")
    with pytest.raises(VeilmeterError, match="set VEILMETER_MODELS"):
        choose_detector("yunet")


def test_a_hub_that_is_down_is_out_of_reach(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(VeilmeterError, match="the hub is out of reach"):
        MODEL.path()
