"""A user's message as evidence: only the words that they typed themselves."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

from psyche.learning import grounding
from psyche.mnemosyne.store.store import Store
from psyche.text import sentence_spans
from psyche.types.messages import Memory

MAX_CHARACTERS = 4000
"""A message with more than this, not counting what is known to be pasted, is taken to be a document."""

_SET_OFF = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
"""Code fences, and lines quoted as in an email."""
_LEAST_SHARE_OF_QUOTE = 0.7
_LEAST_LETTERS = 2


@dataclass(frozen=True)
class TypedMessage:
    memory: Memory
    spans: tuple[range, ...]

    @classmethod
    def of(cls, store: Store, memory: Memory) -> Self:
        """It has no spans if it is not the user's, or is from a group chat, where "I" may be anyone."""
        if memory.role != "user" or (
            memory.name and store.backlog.has_several_users(memory.episode_id or "")
        ):
            return cls(memory, ())
        text, pasted = memory.text, store.messages.pasted(memory.id)
        if len(text) - sum(map(len, pasted)) > MAX_CHARACTERS:
            return cls(memory, ())
        foreign = [*pasted, *(range(*match.span()) for match in _SET_OFF.finditer(text))]
        spans, start = [], 0
        for span in sorted([*foreign, range(len(text), len(text))], key=lambda span: span.start):
            if text[start : span.start].strip():
                spans.append(range(start, span.start))
            start = max(start, span.stop)
        return cls(memory, tuple(spans))

    @property
    def text(self) -> str:
        """The typed words, with a mark for whatever lay between them."""
        return " […] ".join(self.words(span).strip() for span in self.spans)

    def words(self, span: range) -> str:
        return self.memory.text[span.start : span.stop]

    def sentences(self) -> list[range]:
        return [
            range(span.start + start, span.start + stop)
            for span in self.spans
            for start, stop in sentence_spans(self.words(span))
        ]

    def sentence_most_like(self, text: str) -> range:
        return max(self.sentences(), key=lambda span: grounding.share_said(text, self.words(span)))

    def find(self, quote: str) -> range | None:
        """Where the user typed a quote, or most of it. Case, spaces and punctuation do not count."""
        text, wanted = self.memory.text, "".join(letter.lower()[0] for letter in quote if letter.isalnum())
        for span in self.spans:
            places = [place for place in span if text[place].isalnum()]
            letters = "".join(text[place].lower()[0] for place in places)
            match = SequenceMatcher(None, letters, wanted, autojunk=False).find_longest_match()
            if match.size >= max(_LEAST_SHARE_OF_QUOTE * len(wanted), _LEAST_LETTERS):
                start, stop = places[match.a], places[match.a + match.size - 1] + 1
                while start > span.start and _continues_a_word(text[start - 1]):
                    start -= 1
                while stop < span.stop and _continues_a_word(text[stop]):
                    stop += 1
                ends_a_sentence = stop < span.stop and text[stop] in ".!?。"
                return range(start, stop + 1 if ends_a_sentence else stop)
        return None


def _continues_a_word(character: str) -> bool:
    """True of letters that have cases. Scripts without them may have no spaces between words."""
    return character.lower() != character.upper()
