"""Keeps raters and their votes in SQLite."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from veilmeter.core.errors import InputError
from veilmeter.web.study.design import newer_format
from veilmeter.web.study.plan import Trial

FILE = "votes.sqlite"
#: Kept as SQLite's `user_version`.
FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS raters (
    number INTEGER PRIMARY KEY,
    study TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE,
    participant TEXT UNIQUE,
    skill TEXT NOT NULL,
    scripted INTEGER NOT NULL,
    code TEXT NOT NULL,
    plan TEXT NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    comment TEXT NOT NULL DEFAULT '',
    consented_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE TABLE IF NOT EXISTS votes (
    rater INTEGER NOT NULL REFERENCES raters,
    trial INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    setting TEXT NOT NULL,
    position TEXT NOT NULL,
    question TEXT NOT NULL,
    answer INTEGER NOT NULL,
    expected INTEGER,
    answered_at TEXT NOT NULL,
    PRIMARY KEY (rater, trial, question, position)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
#: In characters: ten times what one request may add.
_LONGEST_COMMENT = 20_000
_PLAN = TypeAdapter(list[Trial])
_parse_plan = lru_cache(maxsize=512)(_PLAN.validate_json)


class Rater(NamedTuple):
    number: int
    study: str
    #: The secret that the rater's browser holds.
    token: str
    participant: str | None
    skill: str
    scripted: bool
    code: str
    plan: str
    #: How many trials are answered.
    done: int
    comment: str
    consented_at: str

    @property
    def trials(self) -> list[Trial]:
        return _parse_plan(self.plan)


class Vote(NamedTuple):
    rater: int
    trial: int
    kind: str
    subject: str
    setting: str
    position: str
    question: str
    #: A score; or a place in the line-up, with 0 for "cannot tell".
    answer: int
    expected: int | None
    answered_at: str


class Database:
    """Changes count once `transaction` has ended."""

    def __init__(self, connection: sqlite3.Connection, study: str) -> None:
        self._sql, self._study = connection, study

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            yield

    def rater(self, token: str) -> Rater | None:
        row = self._sql.execute("SELECT * FROM raters WHERE token = ?", (token,)).fetchone()
        return Rater(*row) if row else None

    def participant(self, name: str | None) -> Rater | None:
        row = self._sql.execute("SELECT * FROM raters WHERE participant = ?", (name,)).fetchone()
        return Rater(*row) if row else None

    def count(self) -> int:
        return int(self._sql.execute("SELECT max(number) FROM raters").fetchone()[0] or 0)

    def join(
        self,
        participant: str | None,
        skill: str,
        scripted: bool,
        code: str,
        plan: list[Trial],
        token: str | None = None,
    ) -> Rater:
        """A new rater, or the one who already has this participant id or this token."""
        token = token or secrets.token_hex(16)
        if known := self.participant(participant) or self.rater(token):
            return known
        (row,) = self._sql.execute(
            "INSERT INTO raters (study, token, participant, skill, scripted, code, plan) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *",
            (
                self._study,
                token,
                participant,
                skill,
                scripted,
                code,
                _PLAN.dump_json(plan).decode(),
            ),
        ).fetchall()
        return Rater(*row)

    def record(self, votes: Sequence[Vote]) -> bool:
        """Store the votes of a rater's next trial. False, with no change, for any other trial."""
        advance = "UPDATE raters SET done = done + 1 WHERE number = ? AND done = ?"
        if not self._sql.execute(advance, (votes[0].rater, votes[0].trial)).rowcount:
            return False
        self._sql.executemany("INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", votes)
        return True

    def comment(self, rater: int, text: str) -> bool:
        """Add lines to the rater's comment, unless it has them. False if there is no room."""
        (held,) = self._sql.execute(
            "SELECT comment FROM raters WHERE number = ?", (rater,)
        ).fetchone()
        if f"\n{text}\n" in f"\n{held}\n":
            return True
        longer = f"{held}\n{text}".strip("\n")
        if len(longer) > _LONGEST_COMMENT:
            return False
        self._sql.execute("UPDATE raters SET comment = ? WHERE number = ?", (longer, rater))
        return True

    def everything(self) -> tuple[list[Rater], list[Vote]]:
        """All raters and votes at one instant, even while the study is served."""
        with self._sql:
            self._sql.execute("BEGIN")
            raters = [Rater(*row) for row in self._sql.execute("SELECT * FROM raters")]
            return raters, [Vote(*row) for row in self._sql.execute("SELECT * FROM votes")]


@contextmanager
def open_database(folder: Path, study: str | None) -> Iterator[Database]:
    """Open or start the votes of the study with this id; None takes those of any study."""
    file = folder / FILE
    try:
        with closing(sqlite3.connect(file, isolation_level=None, check_same_thread=False)) as sql:
            # A commit reaches the disk, so an acknowledged vote outlives a power cut as well.
            sql.execute("PRAGMA synchronous = FULL")
            # On macOS, a plain flush stops at the drive's cache.
            sql.execute("PRAGMA fullfsync = ON")
            found = sql.execute("PRAGMA user_version").fetchone()[0]
            if found == 0:
                sql.execute("PRAGMA journal_mode = WAL")
                sql.executescript(_SCHEMA)
            elif found != FORMAT:
                raise newer_format(found, FORMAT, file)
            if sql.execute("SELECT 1 FROM raters WHERE study != ?", (study,)).fetchone():
                raise InputError("holds the votes of another study. Move it back there.", file)
            yield Database(sql, study or "")
    except sqlite3.Error as error:
        raise InputError(
            f"{error}. Check that its folder can be written, or restore it from a copy.", file
        ) from error
