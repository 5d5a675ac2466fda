"""Writes the commands that Veilmeter prints, so that they can be pasted into a POSIX shell."""

import os
import shlex
from pathlib import PurePath


def command_line(*words: object) -> str:
    """One command. Give files as paths, so that one named `-a.mp4` is not read as an option."""
    return " ".join(map(_quoted, words))


def _quoted(word: object) -> str:
    text = str(word)
    if isinstance(word, PurePath) and text.startswith("-"):
        text = f"./{text}"
    if text.isprintable():
        return shlex.quote(text)
    # A control character, or a byte that is not UTF-8, would not survive being shown and copied.
    escaped = (
        char
        if char.isprintable() and char not in "\\'"
        else "".join(f"\\{byte:03o}" for byte in os.fsencode(char))
        for char in text
    )
    return f"$'{''.join(escaped)}'"
