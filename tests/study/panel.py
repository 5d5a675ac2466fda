"""Generated footage, a server on loopback, and scripted raters for it."""

import http.client
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random
from urllib.parse import urlsplit

import cv2
import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.media import open_source
from veilmeter.web.study.database import Vote, open_database
from veilmeter.web.study.design import Design
from veilmeter.web.study.plan import draw_plan

FRAMES = 6
#: What the script thinks of each filter.
OPINIONS = {"blur": 1, "pixelate": 3, "mask": 5}
SETTINGS = "blur@50", "pixelate@20", "mask=0.9"


def crowd(name, seed):
    """Four textured targets on a background that brightens with each frame."""
    rng = np.random.default_rng(seed)
    frames = np.empty((FRAMES, 96, 160, 3), np.uint8)
    frames[:] = (40 + 30 * np.arange(FRAMES))[:, None, None, None]
    rows = []
    for track in range(4):
        texture = cv2.resize(rng.integers(0, 256, (8, 6, 3), np.uint8), (32, 40))
        for frame in range(FRAMES):
            left, top = 4 + 38 * track, 30 + 2 * frame
            frames[frame, top : top + 40, left : left + 32] = texture
            rows.append((frame, track, left, top, 32, 40))
    source = open_source(frames)
    source.name, source.fps = name, 25
    rows = np.array(rows)
    return source, Boxes.of(rows[:, 0], rows[:, 2:], rows[:, 1])


class Server:
    """`veilmeter study serve` in a process of its own, on a free loopback port."""

    def __init__(self, folder, port=0):
        self.folder = folder
        command = [sys.executable, "-m", "veilmeter", "study", "serve", folder, "--port", str(port)]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.process.communicate()[1]
        self.address = urlsplit(self.link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.log = "".join(self.process.communicate(timeout=30))

    def request(self, route, body=None, headers=None):
        """The status, headers and body. A route that starts with `/` lies outside the link."""
        path = route if route.startswith("/") else self.address.path + route
        content = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(self.address.netloc, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers or {})
            response = connection.getresponse()
            return response.status, dict(response.headers), response.read()

    def post(self, route, **body):
        status, _, content = self.request(route, body)
        assert status == 200, content
        return json.loads(content)

    def join(self, skill="unskilled", **more):
        return self.post("join", consent=True, skill=skill, **more)

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.folder / "votes.sqlite")) as database:
            return database.execute(query, values).fetchall()

    def plan(self, state):
        """The answer key, which a test may read from the disk and a browser cannot."""
        return json.loads(self.sql("SELECT plan FROM raters WHERE token = ?", state["token"])[0][0])

    def answer(self, state, **answers):
        return self.post("answer", token=state["token"], trial=state["done"], **answers)

    def finish(self, state, until=None):
        """Answer every trial, or those before the first of the kind `until`."""
        for trial in self.plan(state)[state["done"] :]:
            if trial["kind"] == until:
                break
            state = self.answer(state, **scripted_answer(trial))
        return state


def scripted_answer(trial):
    """Passes the checks, holds `OPINIONS`, and recognises everyone who is not masked."""
    names = [setting.replace("=", "@").partition("@")[0] for setting in trial["settings"]]
    if trial["kind"] == "recognition":
        return {"recognition": [0] if names == ["mask"] else trial["expected"]}
    return {"privacy": trial["expected"] or [OPINIONS.get(name, 2) for name in names]}


def cast(study, scores, *, skill="unskilled", scripted=True, attentive=True, stop=None, sure=True):
    """One rater, who gives each of `SETTINGS` its score for privacy, and the reverse."""
    design = Design.read(study)
    with open_database(study, design.id) as database, database.transaction():
        plan = draw_plan(design, Random(database.count()))
        rater = database.join(None, skill, scripted, "code", plan).number
        for number, trial in enumerate(plan[:stop]):
            votes = []
            for at, setting in enumerate(trial.settings):
                expected = trial.expected[at] if trial.expected else None
                score = dict(zip(SETTINGS, scores, strict=True)).get(setting, 0)
                answers = {
                    "check": {"privacy": expected if attentive else 9, "intelligibility": 5},
                    "recognition": {"recognition": expected if sure else 0},
                }.get(trial.kind, {"privacy": score, "intelligibility": 5 - score})
                named = rater, number, trial.kind, trial.subject, setting, "ABC"[at]
                votes += [Vote(*named, *answer, expected, "") for answer in answers.items()]
            database.record(votes)
