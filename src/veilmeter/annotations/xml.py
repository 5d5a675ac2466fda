"""XML as a tree that knows its lines. No entity is expanded and nothing is fetched."""

from pathlib import Path
from typing import Any, cast
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from veilmeter.annotations.limits import MAX_XML_DEPTH
from veilmeter.core.errors import InputError


class Node(Element):
    """An element without its namespace."""

    __slots__ = ("line", "path")
    line: int
    path: Path

    def all(self, where: str) -> list["Node"]:
        return cast(list[Node], self.findall(where))

    def error(self, cause: str) -> InputError:
        return InputError(f"{cause}. Mend or remove this <{self.tag}>.", self.path, self.line)

    def value(self, name: str) -> str:
        """An attribute, or else the text of a child; "" if there is neither."""
        return (self.get(name) or self.findtext(name) or "").strip()

    def number(self, name: str, default: float | None = None) -> float:
        text = self.value(name)
        if not text and default is not None:
            return default
        try:
            return float(text)
        except ValueError:
            cause = f"{name} is {text[:40]!r}, not a number" if text else f"{name} is missing"
            raise self.error(cause) from None

    def numbers(self, *names: str) -> list[float]:
        return [self.number(name) for name in names]


class _Builder(TreeBuilder):
    def __init__(self, path: Path, first_line: int) -> None:
        super().__init__(element_factory=Node)
        self.path, self.first_line, self.depth = path, first_line, 0
        self.reader = DefusedXMLParser(target=self)

    def start(self, tag: str, attributes: dict[str, str], /) -> Any:
        node = cast(Node, super().start(tag.rpartition("}")[2], attributes))
        node.path, node.line = self.path, self.reader.parser.CurrentLineNumber + self.first_line
        self.depth += 1
        if self.depth > MAX_XML_DEPTH:
            raise node.error(f"elements nest deeper than the limit of {MAX_XML_DEPTH}")
        return node

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def parse_xml(content: bytes, path: Path) -> Node:
    document = content.lstrip()
    blank_lines = content.count(b"\n", 0, len(content) - len(document))
    reader = _Builder(path, blank_lines).reader
    try:
        reader.feed(document)
        return cast(Node, reader.close())
    except DefusedXmlException:
        raise InputError(
            "declares XML entities, which are never read. Remove them.", path
        ) from None
    except ParseError as error:
        cause = (
            f"the XML is damaged or truncated ({str(error).partition(':')[0]}). Export it again."
        )
        raise InputError(cause, path, error.position[0] + blank_lines) from None
    except InputError:
        raise
    except (LookupError, ValueError):
        raise InputError("declares an unknown encoding. Save it as UTF-8.", path) from None
