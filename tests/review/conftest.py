import pytest

from tests.review.footage import write_video


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("footage") / "clip.mp4")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "targets.json"
