import cv2
import numpy as np
import pytest

from tests.browser import chromium, open_page  # noqa: F401
from tests.execution.conftest import cluster  # noqa: F401
from veilmeter import VeilmeterError
from veilmeter.vision.models import Model


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    def refuse(model, folder):
        raise VeilmeterError(f"the {model.name} model is not at hand.")

    monkeypatch.setattr(Model, "_from_hub", refuse)


@pytest.fixture(scope="session")
def orl(data):
    """(person, picture, row, column)"""
    files = [[data / f"ORL/s{p}/{n}.pgm" for n in range(1, 11)] for p in range(1, 41)]
    return np.array([[cv2.imread(str(f), cv2.IMREAD_GRAYSCALE) for f in own] for own in files])
