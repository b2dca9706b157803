"""From turns to tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from psyche.elpis.backend import Prompt, Turn
from psyche.elpis.llama.guard import SEAM, Guard
from psyche.elpis.llama.native import Vocabulary
from psyche.elpis.llama.template import Template
from psyche.elpis.thinking import PROMPTED, tags_for

_THINK_FIRST = files(__package__).joinpath("think_first.txt").read_text(encoding="utf-8").strip()
_NEXT_MESSAGE = f"{SEAM}next{SEAM}"


@dataclass(frozen=True)
class Encoded:
    tokens: list[int]
    landmarks: frozenset[int] = frozenset()
    """Lengths at which a later prompt is likely to part from this one."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Encoder:
    def __init__(self, vocabulary: Vocabulary, template: str) -> None:
        self._vocabulary = vocabulary
        self.tags = tags_for(template)
        # Templates look for the thinking tags in a message's text, whether or not they are special tokens.
        self._guard = Guard([*vocabulary.special.values(), self.tags.open, self.tags.close])
        self._template = Template(template, vocabulary.bos_text, vocabulary.eos_text)

    def count(self, text: str) -> int:
        return len(self._tokenize(self._guard.protect(text)))

    def encode(self, prompt: Prompt, *, landmarks: bool = False) -> Encoded:
        """Up to where the model starts writing, or, if no user's turn is last, to where one would start."""
        turns = [Turn(turn.role, self._guard.protect(turn.content)) for turn in prompt.turns]
        thinking = prompt.thinking
        asked = turns[-1].role == "user"
        tokens = self._to_answer(turns, thinking) if asked else self._to_next_message(turns, thinking)
        if not landmarks:
            return Encoded(tokens)
        beginnings = [self._to_next_message(turns[:1], thinking)]
        if asked:
            beginnings.append(self._to_next_message(turns[:-1], thinking))
            beginnings.append(self._begin(self._template.render(turns, thinking=thinking, answer=False)))
        else:
            beginnings.append(tokens)
        return Encoded(tokens, frozenset(shared_length(tokens, beginning) for beginning in beginnings))

    def _to_answer(self, turns: list[Turn], thinking: bool) -> list[int]:
        """With thinking on the prompt always ends inside a thought, and with it off never."""
        if thinking and self.tags is PROMPTED:
            turns = [*turns[:-1], Turn("user", f"{turns[-1].content}\n\n{_THINK_FIRST}")]
        text = self._template.render(turns, thinking=thinking, answer=True)
        opened = text.rstrip().endswith(self.tags.open)
        if thinking and not opened:
            text += f"{self.tags.open}\n"
        elif opened and not thinking:
            text += f"\n{self.tags.close}\n\n"
        return self._begin(text)

    def _to_next_message(self, turns: list[Turn], thinking: bool) -> list[int]:
        """Templates such as Qwen's rewrite a reply once a message follows it, so one is made to."""
        text = self._template.render([*turns, Turn("user", _NEXT_MESSAGE)], thinking=thinking, answer=True)
        tokens = self._begin(text.partition(_NEXT_MESSAGE)[0])
        # The last plain token may merge with the message's first characters. A special one cannot.
        return tokens if tokens and tokens[-1] in self._vocabulary.special else tokens[:-1]

    def _begin(self, text: str) -> list[int]:
        tokens, start = self._tokenize(text), self._vocabulary.start
        return tokens if tokens[: len(start)] == start else start + tokens

    def _tokenize(self, text: str) -> list[int]:
        return [token for piece in text.split(SEAM) for token in self._vocabulary.tokenize(piece)]
