"""Serves one study until it is interrupted."""

from collections.abc import Callable
from pathlib import Path

from veilmeter.core.errors import InputError
from veilmeter.web.guard import Guard, new_key
from veilmeter.web.server import Server, listen
from veilmeter.web.study.app import Study
from veilmeter.web.study.database import open_database
from veilmeter.web.study.design import MEDIA, Design
from veilmeter.web.study.questions import read_questions

KEY_FILE = "link.key"
#: Well above the longest comment, in any script.
MAX_BODY = 32_768


def serve(folder: Path, host: str, port: int, ready: Callable[[str], object]) -> None:
    """`ready` gets the study's link once connections are accepted."""
    design, questions = Design.read(folder), read_questions(folder)
    for name in sorted(design.media()):
        if not (folder / MEDIA / name).is_file():
            raise InputError("is missing. Copy the whole study folder.", folder / MEDIA / name)
    with open_database(folder, design.id) as database, listen(host, port) as listener:
        app = Study(folder, design, questions, database).app()
        Server(Guard(app, link_key(folder), MAX_BODY), listener).run_until_stopped(ready)


def link_key(folder: Path) -> str:
    """The secret part of the study's link. Deleting its file makes a new one."""
    file = folder / KEY_FILE
    if not file.exists():
        file.touch(0o600)
        file.write_text(new_key(), encoding="ascii")
    key = file.read_bytes().strip()
    if len(key) < 32 or not key.isalnum():
        raise InputError("is too easy to guess, or damaged. Delete it to get a new link.", file)
    return key.decode()
