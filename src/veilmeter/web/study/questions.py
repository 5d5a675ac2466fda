"""Reads the wording of a study, which the researcher may edit."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from veilmeter.annotations import read_toml
from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.notes import note

FILE = "questions.toml"
Questions = dict[str, Any]
_KINDS = {str: "text in quotes", bool: "true or false", dict: "a [section]"}


def default_text() -> str:
    return files("veilmeter.web.study").joinpath(FILE).read_text(encoding="utf-8")


def read_questions(folder: Path) -> Questions:
    """The study's wording. What it leaves out keeps our default, so an old file still serves."""
    file = folder / FILE
    edited = read_toml(file)
    if not str(edited.get("consent", "")).strip():
        raise InputError('has no consent text. Add consent = "..." above any [section].', file)
    defaults = tomllib.loads(default_text())
    questions = _merged(defaults, edited, file)
    translated = questions["language"].partition("-")[0].lower() != defaults["language"]
    if translated and (missing := ", ".join(_missing_texts(defaults, edited))):
        note(f"raters will read these in English, until you add them: {missing}.", file)
    return questions


def _missing_texts(defaults: Questions, edited: Questions, section: str = "") -> Iterator[str]:
    for key, default in defaults.items():
        if isinstance(default, dict):
            yield from _missing_texts(default, edited.get(key, {}), f"{key}.")
        elif default and key not in edited:
            yield section + key


def _merged(defaults: Questions, edited: Questions, file: Path) -> Questions:
    merged = dict(defaults)
    for key, value in edited.items():
        if key not in defaults:
            raise InputError(str(unknown_name("entry", key, defaults)), file)
        if type(value) is not type(defaults[key]):
            raise InputError(f"{key} must be {_KINDS[type(defaults[key])]}.", file)
        merged[key] = _merged(defaults[key], value, file) if isinstance(value, dict) else value
    return merged
