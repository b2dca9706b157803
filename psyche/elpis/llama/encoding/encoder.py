"""Encodes a prompt's turns as tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from psyche.elpis.backend import Prompt
from psyche.elpis.llama.encoding.special_tokens import TOKEN_BREAK, SpecialTokenGuard
from psyche.elpis.llama.encoding.template import Template
from psyche.elpis.llama.native import Vocabulary
from psyche.elpis.parsing.dialects import common, prompted
from psyche.elpis.parsing.thinking import PROMPTED, tags_for
from psyche.types.completions import Turn

_THINK_FIRST_INSTRUCTION = files(__package__).joinpath("think_first.txt").read_text(encoding="utf-8").strip()
_NEXT_MESSAGE_MARKER = f"{TOKEN_BREAK}next{TOKEN_BREAK}"


@dataclass(frozen=True)
class EncodedPrompt:
    tokens: list[int]
    branch_points: frozenset[int] = frozenset()
    """The token counts at which a later prompt is likely to diverge from this one."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Encoder:
    def __init__(self, vocabulary: Vocabulary, template: str) -> None:
        self.vocabulary = vocabulary
        self.tags = tags_for(template)
        # Templates look for the thinking tags in a message's text, whether or not they are special tokens.
        self._guard = SpecialTokenGuard([*vocabulary.special.values(), self.tags.open, self.tags.close])
        self._template = Template(template, vocabulary.bos_text, vocabulary.eos_text)
        self.dialect = self._template.dialect or common.DIALECT

    def count(self, text: str) -> int:
        return len(self._tokenize(self._guard.protect(text)))

    def text(self, prompt: Prompt) -> str:
        return self._text(self._prepared(prompt)).replace(TOKEN_BREAK, "")

    def encode(self, prompt: Prompt, *, branch_points: bool = False) -> EncodedPrompt:
        """Encodes up to where the model starts writing or, if it spoke last, where the user would."""
        tokens = self._tokens(self._prepared(prompt))
        if not branch_points:
            return EncodedPrompt(tokens)
        users = [n for n, turn in enumerate(prompt.turns) if turn.role == "user"] or [0]
        # Branch points end the system turn, lie on both sides of the user's last message, and end the prompt.
        ends = {1, max(1, users[-1]), users[-1] + 1, len(prompt.turns)}
        if prompt.is_draft:
            ends.remove(len(prompt.turns))
        beginnings = (
            self._prepared(replace(prompt, turns=prompt.turns[:end], is_draft=False)) for end in ends
        )
        return EncodedPrompt(
            tokens,
            frozenset(shared_length(tokens, self._tokens(b, generation_prompt=False)) for b in beginnings),
        )

    def _prepared(self, prompt: Prompt) -> Prompt:
        if self._template.dialect is None:
            prompt = replace(
                prompt, turns=tuple(prompted.as_plain_turns(prompt.turns, prompt.tools)), tools=()
            )
        return self._guard.protect_all(prompt)

    def _tokens(self, prompt: Prompt, *, generation_prompt: bool = True) -> list[int]:
        tokens = self._tokenize(self._text(prompt, generation_prompt=generation_prompt))
        start = self.vocabulary.start
        if (
            (prompt.is_draft or not prompt.awaits_reply)
            and tokens
            and tokens[-1] not in self.vocabulary.special
        ):
            # The last token may merge with the characters that follow it, unless it is a special token.
            tokens.pop()
        return tokens if tokens[: len(start)] == start else start + tokens

    def _text(self, prompt: Prompt, *, generation_prompt: bool = True) -> str:
        if prompt.is_draft:
            *earlier, draft = prompt.turns
            marked = replace(prompt, turns=(*earlier, Turn("user", draft.content + _NEXT_MESSAGE_MARKER)))
            return self._template.render(marked, generation_prompt=True).partition(_NEXT_MESSAGE_MARKER)[0]
        if not prompt.awaits_reply:
            # Templates such as Qwen's rewrite a reply once a message follows it, so a dummy message is added.
            followed = replace(prompt, turns=(*prompt.turns, Turn("user", _NEXT_MESSAGE_MARKER)))
            return self._template.render(followed, generation_prompt=True).partition(_NEXT_MESSAGE_MARKER)[0]
        if generation_prompt:
            return self._text_before_reply(prompt)
        return self._template.render(prompt, generation_prompt=False)

    def _text_before_reply(self, prompt: Prompt) -> str:
        """Renders a prompt that ends inside an open thought if, and only if, thinking is on."""
        *earlier, last = prompt.turns
        if prompt.thinking and self.tags is PROMPTED and last.role == "user":
            prompt = replace(
                prompt, turns=(*earlier, Turn("user", f"{last.content}\n\n{_THINK_FIRST_INSTRUCTION}"))
            )
        text = self._template.render(prompt, generation_prompt=True)
        opened = text.rstrip().endswith(self.tags.open)
        if prompt.thinking and not opened:
            return f"{text}{self.tags.open}\n"
        if opened and not prompt.thinking:
            return f"{text}\n{self.tags.close}\n\n"
        return text

    def _tokenize(self, text: str) -> list[int]:
        return [token for piece in text.split(TOKEN_BREAK) for token in self.vocabulary.tokenize(piece)]
