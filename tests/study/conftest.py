import shutil

import pytest

from tests.browser import chromium, open_page  # noqa: F401
from tests.study.panel import Server, crowd
from veilmeter import study as calls


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "study"
    sources, boxes = zip(crowd("hall", 0), crowd("yard", 1), strict=True)
    calls.create(sources, folder, boxes, filters="blur@50,pixelate@20,mask=0.9", jobs=1)
    return folder


@pytest.fixture
def study(rendered, tmp_path):
    """A study of two short clips with three settings, that nobody has joined."""
    return shutil.copytree(rendered, tmp_path / "study")


@pytest.fixture(scope="module")
def server(rendered, tmp_path_factory):
    with Server(shutil.copytree(rendered, tmp_path_factory.mktemp("served") / "study")) as running:
        yield running
