"""Finds the user's question in a turn that Open WebUI has wrapped around passages of a file or a search."""

import re

_BARE_QUERY_OPENING = "Use the following context as your learned knowledge"
_OPENINGS = (
    "### Task:\nRespond to the user query",
    "You are given a user query",
    _BARE_QUERY_OPENING,
)
"""How each of Open WebUI's default templates begins, newest first."""

_START_OF_SOURCES = re.compile(r"<context>\s*<source\b")
_END_OF_SOURCES = re.compile(r"</source>\s*</context>")


def question_in(text: str) -> str | None:
    """The user's own words, or None if the text is not a retrieval template.

    A template is put in front of the user's message. Older ones quote the question too, or only quote it.
    """
    text = text.lstrip()
    if not _is_template(text) or (rest := _after_sources(text)) is None:
        return None
    _, opened, tagged = rest.partition("<user_query>")
    quoted, closed, message = tagged.partition("</user_query>")
    if opened and closed:
        return message.strip() or quoted.strip()
    if text.startswith(_BARE_QUERY_OPENING):
        return rest.split("Query:", 1)[-1].strip()
    return rest.strip()


def _is_template(text: str) -> bool:
    """A reworded template is known by its sources, unless they are in a chat that a chore is quoting."""
    if text.startswith(_OPENINGS):
        return True
    return text.startswith("### Task:") and bool(
        _START_OF_SOURCES.search(text.partition("<chat_history>")[0])
    )


def _after_sources(text: str) -> str | None:
    """The last closing tag counts, so that a source which holds one cannot pass for the user's words."""
    if ends := [found.end() for found in _END_OF_SOURCES.finditer(text)]:
        return text[ends[-1] :]
    _, closed, rest = text.rpartition("</context>")
    return rest if closed else None
