"""The study's web application. A browser learns only the kind of trial, and what it shows."""

import asyncio
import logging
import secrets
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from random import SystemRandom
from typing import Annotated, Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from starlette.requests import ClientDisconnect

from veilmeter.results.study import Skill
from veilmeter.web.guard import not_found
from veilmeter.web.study.database import Database, Rater, Vote
from veilmeter.web.study.design import MEDIA, POSITIONS, TOP_SCORE, Design
from veilmeter.web.study.plan import draw_plan
from veilmeter.web.study.questions import Questions

Outcome = TypeVar("Outcome")
MAX_RATERS = 20_000
#: Each chunk of a clip costs a trip to a thread, which delays the votes.
_CHUNK_BYTES = 2**20
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
#: A file's own time would tell the order in which the versions were made.
_ANONYMOUS = {"etag": '"0"', "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT"}
Participant = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Score = Annotated[int, Field(ge=0, le=TOP_SCORE)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Resume(Body):
    token: str = ""
    participant: Participant | None = None


class Join(Body):
    consent: bool
    skill: Skill
    participant: Participant | None = None
    #: Only the page, in a browser that no program drives, says otherwise.
    scripted: bool = True
    #: Drawn by the page, so that a request that is sent twice makes one rater.
    token: str | None = Field(default=None, pattern=r"^[0-9a-f]{32}$")


class Answer(Body):
    token: str
    trial: int = Field(ge=0)
    privacy: list[Score] = Field(default_factory=list)
    intelligibility: list[Score] = Field(default_factory=list)
    #: One place in the line-up, from 1; 0 is "cannot tell".
    recognition: list[Annotated[int, Field(ge=0)]] = Field(default_factory=list)


class Comment(Body):
    token: str
    text: str = Field(max_length=2000)


class Writer:
    """Commits the changes of simultaneous requests together, so that they share one disk flush."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    async def commit(self, change: Callable[[], Outcome]) -> Outcome:
        """Returns only once the change is on disk."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        done: asyncio.Future[Outcome] = loop.create_future()
        self._waiting.append((change, done))
        return await asyncio.shield(done)

    def _flush(self) -> None:
        batch, self._waiting = self._waiting, []
        try:
            with self._database.transaction():
                outcomes = [change() for change, _ in batch]
        except sqlite3.Error as error:
            logging.getLogger("veilmeter").warning("cannot store votes: %s", error)
            for _, done in batch:
                done.set_exception(HTTPException(503, "Not saved. Try again."))
        else:
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                done.set_result(outcome)


class Study:
    """The routes of one study."""

    def __init__(
        self, folder: Path, design: Design, questions: Questions, database: Database
    ) -> None:
        self.folder, self.design, self.database = folder, design, database
        self.wording = {key: text for key, text in questions.items() if key != "completion_code"}
        self.code = questions["completion_code"]
        self.asked = ["privacy"] + ["intelligibility"] * questions["intelligibility"]["ask"]
        self.writer = Writer(database)
        self.pages = {file.name: file for file in _STATIC.iterdir() if file.suffix in _MEDIA_TYPES}

    def app(self) -> FastAPI:
        app = FastAPI(openapi_url=None, redirect_slashes=False)
        for post in (self.answer, self.join, self.resume, self.comment):
            app.add_route(f"/{post.__name__}", post, ["POST"])
        app.add_route("/media/{token}/{trial:int}/{index:int}", self.media, ["GET"])
        app.add_route("/{name:path}", self.page, ["GET"])
        return app

    async def page(self, request: Request) -> Response:
        """One of the page's files. Any other address is a link that was damaged on its way."""
        if file := self.pages.get(request.path_params["name"] or "index.html"):
            return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])
        return not_found()

    async def resume(self, request: Request) -> Response:
        """The wording, and the state of a rater who has been here before."""
        body = await _read(request, Resume)
        rater = (
            self.database.participant(body.participant)
            if body.participant
            else self.database.rater(body.token)
        )
        return JSONResponse({"wording": self.wording, "state": rater and _state(rater)})

    async def join(self, request: Request) -> Response:
        body = await _read(request, Join)
        if not body.consent:
            raise HTTPException(422, "The study needs consent.")
        if self.database.count() >= MAX_RATERS:
            raise HTTPException(403, "The study is full.")
        # A rater of a study that has since been replaced would lock the new one out of the votes.
        if not (self.folder / MEDIA / self.design.practice.file).exists():
            raise HTTPException(409, "The study has changed. Its server must be started again.")
        code = self.code or secrets.token_hex(4).upper()
        plan = draw_plan(self.design, SystemRandom())
        rater = await self.writer.commit(
            lambda: self.database.join(
                body.participant, body.skill, body.scripted, code, plan, body.token
            )
        )
        return JSONResponse(_state(rater))

    async def answer(self, request: Request) -> Response:
        """The first answer to a trial stands; a later one is told so, by `repeat`."""
        body = await _read(request, Answer)
        rater = self._rater(body.token)
        if body.trial > rater.done or body.trial >= len(rater.trials):
            raise HTTPException(409, "That trial has not been shown.")
        votes = self._votes(rater, body)
        stored = await self.writer.commit(lambda: self.database.record(votes))
        state = _state(self._rater(body.token))
        return JSONResponse(state if stored else state | {"repeat": True})

    async def comment(self, request: Request) -> Response:
        body = await _read(request, Comment)
        rater = self._rater(body.token)
        if not await self.writer.commit(lambda: self.database.comment(rater.number, body.text)):
            raise HTTPException(413, "There is no room for more comments.")
        return JSONResponse({})

    async def media(self, request: Request) -> Response:
        """A file of the trial that the rater is at, named by its place there."""
        token, number, index = (request.path_params[key] for key in ("token", "trial", "index"))
        rater = self.database.rater(token)
        if rater is None or not number == rater.done < len(rater.trials):
            return not_found()
        files = rater.trials[number].files
        if index >= len(files):
            return not_found()
        media_type = "video/mp4" if files[index].endswith(".mp4") else "image/bmp"
        file = self.folder / MEDIA / files[index]
        stat, wanted = file.stat(), request.headers.get("range")
        # Browsers first ask for the whole file. One that fits a chunk needs no thread.
        if stat.st_size <= _CHUNK_BYTES and wanted in (None, "bytes=0-"):
            headers = _ANONYMOUS | {"accept-ranges": "bytes"}
            if wanted:
                headers["content-range"] = f"bytes 0-{stat.st_size - 1}/{stat.st_size}"
            return Response(file.read_bytes(), 206 if wanted else 200, headers, media_type)
        response = FileResponse(file, 200, _ANONYMOUS, media_type, stat_result=stat)
        response.chunk_size = _CHUNK_BYTES
        return response

    def _rater(self, token: str) -> Rater:
        if rater := self.database.rater(token):
            return rater
        raise HTTPException(404, "No such rater.")

    def _votes(self, rater: Rater, body: Answer) -> list[Vote]:
        trial = rater.trials[body.trial]
        asked = ["recognition"] if trial.kind == "recognition" else self.asked
        given = body.model_dump(exclude={"token", "trial"}, exclude_defaults=True)
        counts = {question: len(answers) for question, answers in given.items()}
        if counts != dict.fromkeys(asked, len(trial.settings)):
            raise HTTPException(422, "The answers do not fit the trial.")
        if any(place >= len(trial.files) for place in body.recognition):
            raise HTTPException(422, "The line-up has no such place.")
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return [
            Vote(
                rater=rater.number,
                trial=body.trial,
                kind=trial.kind,
                subject=trial.subject,
                setting=trial.settings[at],
                position="" if trial.kind == "recognition" else POSITIONS[at],
                question=question,
                answer=answer,
                expected=trial.expected[at] if trial.expected else None,
                answered_at=now,
            )
            for question, answers in given.items()
            for at, answer in enumerate(answers)
        ]


Parsed = TypeVar("Parsed", bound=Body)


async def _read(request: Request, model: type[Parsed]) -> Parsed:
    try:
        return model.model_validate_json(await request.body())
    except ClientDisconnect:
        raise HTTPException(400) from None
    except ValidationError as error:
        raise HTTPException(422, error.errors()[0]["msg"]) from None


def _state(rater: Rater) -> dict[str, object]:
    """All that a browser is told: an attention check passes for a rating."""
    trials = rater.trials
    state: dict[str, object] = {"token": rater.token, "done": rater.done, "total": len(trials)}
    if rater.done == len(trials):
        return state | {"kind": "finished", "code": rater.code}
    trial = trials[rater.done]
    choices = len(trial.files) - 1 if trial.kind == "recognition" else len(trial.settings)
    return state | {"kind": "rating" if trial.kind == "check" else trial.kind, "count": choices}
