"""Made-up footage with known boxes, and a client that uses a review as its page does."""

import time
from contextlib import contextmanager
from uuid import uuid4

import cv2
import httpx
import numpy as np

from veilmeter import Boxes
from veilmeter.api.review import reviewing
from veilmeter.media.writer import write_h264

WIDTH, HEIGHT, FRAMES, SIDE = 240, 160, 30, 32
RED, GREEN = 0, 1


def place(colour, frame):
    """The red thing goes right along the top, and the green one left along the bottom."""
    return [20 + 3 * frame, 20, SIDE, SIDE] if colour == RED else [190 - 2 * frame, 105, SIDE, SIDE]


def picture(frame, colours=(RED, GREEN)):
    rng = np.random.default_rng(0)
    grey = cv2.resize(rng.integers(90, 130, (20, 30), np.uint8), (WIDTH, HEIGHT))
    image = np.dstack([grey] * 3)
    for colour in (RED, GREEN):
        texture = np.kron(rng.integers(0, 100, (8, 8, 1)), np.ones((4, 4, 3), int))
        texture[..., colour] += 150
        left, top, *_ = place(colour, frame)
        if colour in colours:
            image[top : top + SIDE, left : left + SIDE] = texture
    return image


def write_video(path):
    write_h264(path, map(picture, range(FRAMES)), 10, crf=12)
    return path


def boxes(colour, frames=range(FRAMES), track=None, **columns):
    rows = [place(colour, frame) for frame in frames]
    made = Boxes.of(list(frames), rows, colour + 1 if track is None else track, **columns)
    return made.with_all(label="faces")


def detector(scores):
    """Finds the things of the colours in `scores`."""

    def detect(image):
        rows = []
        for colour, score in scores.items():
            mask = image[..., colour].astype(int) - image[..., 2] > 100
            if mask.sum() > SIDE**2 / 2:
                rows.append([*cv2.boundingRect(mask.view(np.uint8)), score])
        return rows

    return detect


class Page:
    def __init__(self, link):
        self.link, self.http = link, httpx.Client(base_url=link, trust_env=False, timeout=120)

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def wait(self, done):
        for _ in range(6000):
            if done(state := self.get("api/state")):
                return state
            time.sleep(0.02)
        raise TimeoutError(state)

    def opened(self):
        self.wait(lambda state: all(file["phase"] != "waiting" for file in state["files"]))
        self.wait(lambda state: not state["progress"])
        return self

    def file(self, file=0):
        return self.get(f"api/files/{file}")

    def tracks(self, file=0):
        return {track["id"]: track for track in self.file(file)["tracks"]}

    def queue(self, file=0):
        return [item for item in self.file(file)["queue"] if not item["settled"]]

    def send(self, op, file=0, **fields):
        body = {"id": uuid4().hex, "revision": self.file(file)["revision"], "op": op} | fields
        return self.http.post(f"api/files/{file}/edits", json=body)

    def edit(self, op, **fields):
        response = self.send(op, **fields)
        assert response.status_code == 200, response.text
        return response.json()["tracks"]

    def image(self, path, **params):
        data = self.http.get(path, params=params).raise_for_status().content
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)

    def publish(self, **body):
        response = self.http.post("api/publish", json=body)
        assert response.status_code == 202, response.text
        return self.wait(lambda state: not state["publishing"]["running"])["publishing"]


@contextmanager
def opened(source, out, **options):
    with reviewing(source, out, jobs=1, **options) as link:
        page = Page(link)
        with page.http:
            yield page.opened()
