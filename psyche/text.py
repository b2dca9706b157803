"""Text as it is stored and shown: safe, and in the same words everywhere."""

import json
import re
from collections.abc import Sequence
from datetime import datetime

from psyche.feelings import ADJECTIVES, MoodPoint
from psyche.knowledge import Belief, Operation
from psyche.messages import DEFAULT_PERSONA, EpisodeListing, Excerpt, Hit, Memory

_SPEAKERS = {"user": "you", "assistant": "Psyche"}

_AS_THE_MODEL_HEARS = {"user": "the user said", "assistant": "you said", None: "you noted"}
_DEEDS = {
    "add": ("learned", "since replaced by"),
    "update": ("learned", "which fills out"),
    "merge": ("learned", "which takes in"),
    "skip": ("already knew", ""),
    "supersede": ("learned", "in place of"),
    "doubt": ("learned", "which puts in doubt"),
    "confirm": ("confirmed", ""),
    "correct": ("wrote", "in place of"),
    "reject": ("rejected", ""),
    "recall": ("recalled", ""),
    "greet": ("brought up", ""),
    "ask": ("asked about", ""),
    "pin": ("pinned", ""),
    "unpin": ("unpinned", ""),
    "edit": ("edited", ""),
    "forget": ("forgot something", ""),
    "prune": ("pruned trivia", ""),
    "digest": ("digested", ""),
    "cluster": ("looked for themes in", ""),
    "summarise": ("summarised", ""),
    "dream": ("dreamt", ""),
    "reflect": ("reflected", ""),
    "fail": ("failed to work on", ""),
}
_ASIDES = {
    None: "",
    "outdated": " That has changed since.",
    "asked": " You have just asked about this.",
}
_SENTENCE_END = re.compile(r"(?<!\bDr\.)(?<!\bM[rs]\.)(?<!\bMrs\.)(?<!\bSt\.)(?<=[.!?])\s+|(?<=。)")
_SURROGATES = re.compile("[\ud800-\udfff]")

_HARMLESS = {
    # Control pictures, so that an escape sequence shows as ␛[31m instead of acting.
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: 0x2421,
    **dict.fromkeys(range(0x80, 0xA0), 0xFFFD),
    # Direction overrides can make text read as something it is not.
    **dict.fromkeys((0x202D, 0x202E), 0xFFFD),
    ord("\r"): None,
}


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which SQLite and the tokenisers refuse."""
    return _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Text that a terminal will show and not obey. Safe to apply to a stream piece by piece."""
    return well_formed(text).translate(_HARMLESS)


def unmistakable(text: str) -> str:
    """For what the user is asked to approve: every character that could hide is spelled out."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def quoted(text: str) -> str:
    """For a prompt: one line in quotes, which the text cannot end or pass for another line of."""
    return json.dumps(text, ensure_ascii=False)


def fenced(text: str) -> str:
    """In a Markdown fence that is longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y}"


def speaker(memory: Memory) -> str:
    return memory.name or (_SPEAKERS[memory.role] if memory.role else memory.kind)


def byline(memory: Memory) -> str:
    return f"{day(memory.created_at)}, {speaker(memory)}"


def provenance(memory: Memory, episode: EpisodeListing | None) -> str:
    parts = (
        f"Said by {speaker(memory)}" if memory.role else f"A {memory.kind}",
        f"{day(memory.created_at)}, {memory.created_at.astimezone():%H:%M}",
        episode and f"in “{one_line(episode.title, 24)}”",
        memory.origin == "import" and "imported",
        memory.persona != DEFAULT_PERSONA and f"with {memory.persona}",
        memory.tags and f"tagged {listed(memory.tags)}",
        memory.pinned and "pinned",
    )
    return " · ".join(part for part in parts if part)


def significance(memory: Memory) -> str:
    appraisal = memory.appraisal
    parts = (
        memory.belief and standing(memory.belief),
        appraisal and f"{appraisal.primary.capitalize()}, {appraisal.tier} salience {appraisal.salience:.2f}",
        memory.importance is not None
        and f"{'important' if memory.important else 'importance'} {memory.importance:.2f}",
        memory.mood and f"Psyche felt {memory.mood.word}",
    )
    return " · ".join(part for part in parts if part)


def standing(belief: Belief) -> str:
    if belief.status in ("superseded", "rejected"):
        return f"{belief.kind.capitalize()}, {belief.status}"
    basis = {"user": "in your words", "agent": "from an agent"}.get(
        belief.author, "confirmed" * belief.confirmed
    )
    doubt = "in doubt" if belief.status == "doubted" else ""
    return ", ".join(filter(None, [belief.kind.capitalize(), f"{belief.confidence:.0%} sure", basis, doubt]))


def deed(operation: Operation, width: int) -> str:
    """What an operation did, with each text cut to this width."""
    texts = [f"“{one_line(subject, width)}”" for subject in operation.subjects]
    verb, link = _DEEDS.get(operation.action, (operation.action, ""))
    if link and len(texts) > 1:
        return f"{verb} {texts[0]}, {link} {listed(texts[1:])}"
    return f"{verb} {listed(texts) or 'nothing' * (operation.action == 'recall')}".strip()


def mood_sentence(point: MoodPoint) -> str:
    return f"Psyche feels {point.mood.word}, after {point.cause}."


def why_ranked(hit: Hit) -> str:
    parts = sorted(hit.reasons.items(), key=lambda part: part[1], reverse=True)
    return f"Score {hit.score:.1f}: " + ", ".join(f"{name} {n:+.1f}" for name, n in parts if abs(n) >= 0.05)


def remembered(excerpt: Excerpt) -> str:
    """A memory as the model is told it."""
    memory = excerpt.memory
    said = f"{quoted(memory.name)} said" if memory.name else _AS_THE_MODEL_HEARS[memory.role]
    feeling = f", sounding {ADJECTIVES[excerpt.felt]}" if excerpt.felt else ""
    if memory.belief:
        said = "an agent noted" if memory.belief.author == "agent" else _AS_THE_MODEL_HEARS["user"]
    line = f"On {day(memory.created_at)} {said}{feeling}: {quoted(excerpt.text)}"
    return line + _ASIDES[excerpt.aside]
