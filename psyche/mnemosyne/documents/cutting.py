"""Cutting Markdown, plain text and a PDF's pages into passages that know their place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise, zip_longest

import yaml
from markdown_it import MarkdownIt

from psyche.mnemosyne.database.documents import DocumentPassage
from psyche.mnemosyne.database.passages import spans
from psyche.mnemosyne.documents.tables import with_labelled_rows
from psyche.mnemosyne.documents.vault import day_in
from psyche.text import one_line, well_formed

PASSAGE_CHARACTERS = 450
"""Room for a whole short note, and short enough for four to be recalled at once."""

_HEADING_CHARACTERS = 120
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?P<yaml>(?:.*\n){0,300}?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FRONT_MATTER_CHARACTERS = 20_000
_LABELS = ("tags", "tag", "aliases", "alias")
_DATES = ("date", "created")
_FOR_DISPLAY = ("cssclass", "cssclasses", "publish", "permalink")
_WIKI_LINK = re.compile(r"!?\[\[(?P<target>[^][|\n]+?)(?:\\?\|(?P<alias>[^][\n]*))?\]\]")
_PICTURE = re.compile(r"\.(png|jpe?g|gif|webp|svg|avif|bmp)$", re.IGNORECASE)
_NOT_FOR_READING = re.compile(
    r"""\bdata:[\w/+.-]+;base64,[\w+/=]+            # an inline picture
      | ^```dataview\w*\n(?:.*\n){0,200}?```$        # a query, whose result is not in the file
      | [ ]\^[a-z0-9-]{4,}$                          # the id of a block""",
    re.VERBOSE | re.MULTILINE,
)
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_BLOCKS = MarkdownIt("commonmark").disable("inline")


@dataclass(frozen=True)
class Contents:
    passages: Sequence[DocumentPassage]
    title: str = ""
    labels: str = ""
    day: date | None = None


@dataclass(frozen=True)
class _Heading:
    level: int
    words: str
    lines: range


def of_file(name: str, text: str) -> Contents:
    """A PDF's text has a form feed between its pages."""
    if name.lower().endswith(".pdf"):
        return _of_pages(text.split("\f"))
    if name.lower().endswith((".md", ".markdown")):
        return _of_markdown(text)
    return Contents(list(_passages(text, heading="", line=1)))


def _of_pages(pages: Sequence[str]) -> Contents:
    return Contents(
        [
            DocumentPassage(heading="", line=None, page=number, text=text[start:stop])
            for number, text in enumerate(pages, 1)
            for start, stop in spans(text, size=PASSAGE_CHARACTERS)
        ]
    )


def _of_markdown(text: str) -> Contents:
    """Properties other than the title, tags and aliases become the first passage."""
    found = _FRONT_MATTER.match(text[:_FRONT_MATTER_CHARACTERS])
    properties, body_start = (_properties(found["yaml"]), found.end()) if found else ({}, 0)
    first_line = 1 + text.count("\n", 0, body_start)
    body = _NOT_FOR_READING.sub(lambda cut: "\n" * cut[0].count("\n"), text[body_start:])
    others = "\n".join(
        f"{key}: {', '.join(values)}".removeprefix(": ")
        for key, values in properties.items()
        if values and key not in ("title", *_LABELS, *_DATES, *_FOR_DISPLAY)
    )
    passages = list(_passages(_without_links(others), heading="", line=1))
    for heading, offset, section in _sections(body):
        text = with_labelled_rows(_without_links(section))
        passages += _passages(text, heading=heading, line=first_line + offset)
    labels = [*(value for key in _LABELS for value in properties.get(key, ())), *_TAG.findall(body)]
    days = (day_in(value) for key in _DATES for value in properties.get(key, ()))
    return Contents(
        passages,
        title=one_line(" ".join(properties.get("title", ())), _HEADING_CHARACTERS),
        labels=one_line(" ".join(dict.fromkeys(labels)), 4 * _HEADING_CHARACTERS),
        day=next(filter(None, days), None),
    )


def _properties(front_matter: str) -> Mapping[str, list[str]]:
    """Front matter that is not valid is kept as it is, as one property with no name."""
    with suppress(yaml.YAMLError, RecursionError):
        # This loader makes only strings, lists and dicts, so that `no` and `1.10` stay as written.
        if isinstance(loaded := yaml.load(front_matter, yaml.BaseLoader), dict):
            return {well_formed(key).lower(): _texts(value) for key, value in loaded.items()}
    return {"": [front_matter]}


def _texts(value: object, depth: int = 3) -> list[str]:
    """The strings in a property. A wiki link without quotes, `[[Anna]]`, is a list in a list to YAML."""
    if isinstance(value, str):
        return [well_formed(value)] if value else []
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    texts = dict.fromkeys(text for part in list(parts)[:50] if depth for text in _texts(part, depth - 1))
    return list(texts)


def _sections(body: str) -> Iterator[tuple[str, int, str]]:
    """Each section's headings from the outermost in, the number of lines before its text, and that text."""
    lines, headings = body.split("\n"), _headings(body)
    yield "", 0, "\n".join(lines[: headings[0].lines.start] if headings else lines)
    trail: dict[int, str] = {}
    for heading, following in zip_longest(headings, headings[1:]):
        trail = {level: words for level, words in trail.items() if level < heading.level}
        trail[heading.level] = _without_links(heading.words)
        stop = following.lines.start if following else len(lines)
        text = "\n".join(lines[heading.lines.stop : stop])
        is_empty = not text.strip() and not (following and following.level > heading.level)
        # A line of dashes under a paragraph makes it a heading, though the writer seldom means that.
        if is_empty or len(heading.words) > _HEADING_CHARACTERS:
            yield _joined(trail), heading.lines.start, "\n".join(lines[heading.lines.start : stop])
        else:
            yield _joined(trail), heading.lines.stop, text


def _headings(body: str) -> list[_Heading]:
    """Not those in quotations, lists or code."""
    return [
        _Heading(int(token.tag.removeprefix("h")), inline.content, range(*token.map))
        for token, inline in pairwise(_BLOCKS.parse(body))
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def _joined(trail: Mapping[int, str]) -> str:
    return " › ".join(one_line(words, _HEADING_CHARACTERS) for words in trail.values() if words)


def _passages(text: str, *, heading: str, line: int) -> Iterator[DocumentPassage]:
    counted_to = 0
    for start, stop in spans(text, size=PASSAGE_CHARACTERS):
        line, counted_to = line + text.count("\n", counted_to, start), start
        if any(character.isalnum() for character in text[start:stop]):
            yield DocumentPassage(heading, line, page=None, text=text[start:stop])


def _without_links(text: str) -> str:
    """A wiki link becomes the words that Obsidian shows, with the name of the note if that says more."""

    def words(link: re.Match[str]) -> str:
        note, _, heading = link["target"].partition("#")
        target, alias = note.rpartition("/")[2].strip() or heading, (link["alias"] or "").strip()
        if _PICTURE.search(target):
            return ""
        if alias and target.casefold() not in alias.casefold():
            return f"{alias} ({target})"
        return alias or target

    return _WIKI_LINK.sub(words, text)
