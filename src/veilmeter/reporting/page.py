"""The components that every kind of result is drawn with."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from veilmeter.core.images import Image
from veilmeter.filters import Filter
from veilmeter.reporting.figures import Panel
from veilmeter.reporting.tables import latex, numeric_columns
from veilmeter.results.base import Result, Table

TEMPLATES = Environment(
    loader=PackageLoader("veilmeter.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
FIGURES = "figures"
Tone = Literal["neutral", "good", "warning", "bad"]


def rich(pattern: str, *values: object) -> Markup:
    """`pattern`, our own HTML, formatted with `values`, which stay text whatever they hold."""
    return Markup(pattern).format(*values)


def listed(items: Iterable[str]) -> Markup:
    """`a`, `a and b`, or `a, b and c`."""
    *first, last = items
    return rich("{} and {}", Markup(", ").join(first), last) if first else rich("{}", last)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


@dataclass
class Page:
    """One result's part of the report, filled from top to bottom.

    Every `str` is escaped; use `rich` for emphasis. A `name` is ours, never a user's: it becomes
    a file name under `figures/`.
    """

    folder: Path
    #: Keeps the files and anchors of several results apart.
    prefix: str = ""
    #: Regions of the user's footage; empty unless the user allowed pictures.
    patches: Sequence[Image] = ()
    filters: Mapping[str, Filter] = field(default_factory=dict)
    title: str = "Veilmeter report"
    #: A line under the title that says what was measured.
    subtitle: str = ""
    blocks: list[Markup] = field(default_factory=list)
    #: The anchor and title of each section.
    sections: list[tuple[str, str]] = field(default_factory=list)
    _numbers: dict[str, int] = field(default_factory=dict)

    def callout(self, label: str, headline: str, *paragraphs: str, tone: Tone = "neutral") -> None:
        """A verdict or a warning that must not be missed. Keep `good` for what was tested."""
        self.add("callout", label, headline, paragraphs, tone)

    def findings(self, items: Iterable[str]) -> None:
        """A list of plain statements, each best begun with its gist in bold."""
        self.add("findings", list(items))

    def section(self, title: str, *paragraphs: str) -> None:
        anchor = self.prefix + re.sub(r"\W+", "-", title.lower())
        self.sections.append((anchor, title))
        self.add("heading", anchor, title)
        self.text(*paragraphs)

    def text(self, *paragraphs: str) -> None:
        self.blocks += [rich("<p>{}</p>", paragraph) for paragraph in paragraphs]

    def facts(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Terms, each with its value or meaning."""
        self.add("facts", list(pairs))

    def figure(self, panels: Mapping[str, Panel], caption: str) -> None:
        """Panels by name, side by side on a wide screen; each is saved as SVG and PDF too."""
        shown = [
            (data_url(self.save(name, panel), "image/svg+xml"), panel, self.link(name))
            for name, panel in panels.items()
        ]
        self.add("figure", shown, self.number("Figure"), caption)

    def table(self, table: Table, name: str = "", *, note: str = "") -> None:
        """A table under its title. With a `name` it is saved and offered as LaTeX too."""
        source = latex(table, self.prefix + name) if name else ""
        if name:
            self._file(f"{name}.tex").write_text(source, encoding="utf-8", errors="replace")
        self.add("table", table, numeric_columns(table), self.number("Table"), note, source)

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """What is added inside stays closed, and out of print, until the reader opens it."""
        self.blocks.append(rich("<details><summary>{}</summary>", summary))
        numbers, self._numbers = self._numbers, _UNNUMBERED
        yield
        self._numbers = numbers
        self.blocks.append(Markup("</details>"))

    def provenance(self, result: Result) -> None:
        """The closing section of every result: its notes, inputs, options and versions."""
        self.section("About this run")
        if result.notes:
            self.add("notes", result.notes)
        names = [file.name for file in result.inputs]
        inputs = ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if names[12:] else "")
        versions = f"Veilmeter {result.version}, with version {result.detail_version} of D"
        self.facts([("Inputs", inputs or "arrays"), ("Measured by", versions)])
        with self.folded("Options"):
            self.facts(
                (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
                for name, value in result.settings.items()
            )

    def add(self, macro: str, *values: object, template: str = "blocks.html") -> None:
        """Add what a Jinja macro draws: the way to a component that only one kind needs."""
        self.blocks.append(getattr(TEMPLATES.get_template(template).module, macro)(*values))

    def save(self, name: str, panel: Panel) -> bytes:
        """Save a panel as SVG and PDF without showing it; returns the SVG."""
        return panel.save(self._file(name))

    def link(self, name: str) -> str:
        return f"{FIGURES}/{self.prefix}{name}"

    def number(self, noun: str) -> str:
        """The next `Figure 3.` or `Table 2.`; nothing inside a fold, so that print has no gaps."""
        if self._numbers is _UNNUMBERED:
            return ""
        self._numbers[noun] = self._numbers.get(noun, 0) + 1
        return f"{noun} {self._numbers[noun]}."

    def _file(self, name: str) -> Path:
        (self.folder / FIGURES).mkdir(exist_ok=True)
        return self.folder / self.link(name)


_UNNUMBERED: dict[str, int] = {}
