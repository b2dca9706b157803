"""A model's chat template, rendered in a sandbox."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from psyche.elpis.backend import Turn
from psyche.errors import ModelError

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

_TRAINING_MARKS = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")
_FAULTS = (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError)


class Template:
    def __init__(self, source: str, bos: str, eos: str) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(
            bos_token=bos,
            eos_token=eos,
            raise_exception=_refuse,
            strftime_now=lambda form: datetime.now().astimezone().strftime(form),
        )
        # Transformers' {% generation %} blocks only mark text for training.
        source = _TRAINING_MARKS.sub(lambda m: f"{m[1]}{'endif' if m[2] else 'if true'}{m[3]}", source)
        try:
            self._template = environment.from_string(source)
        except _FAULTS as error:
            raise ModelError(
                f"The model's chat template is broken ({error}). Choose another model."
            ) from None
        self._takes_system = self._shows_system_turn()

    def render(self, turns: Sequence[Turn], *, thinking: bool, answer: bool) -> str:
        if not self._takes_system and turns[0].role == "system":
            turns = [Turn("user", f"{turns[0].content}\n\n{turns[1].content}"), *turns[2:]]
        try:
            return self._render(turns, thinking=thinking, answer=answer)
        except _FAULTS as error:
            # The template wrote the message, and may have quoted the conversation in it.
            raise ModelError(
                f"The model's chat template refused this conversation ({type(error).__name__}). "
                "Try /new, or choose another model."
            ) from None

    def _render(self, turns: Sequence[Turn], *, thinking: bool, answer: bool) -> str:
        return self._template.render(
            messages=[{"role": turn.role, "content": turn.content} for turn in turns],
            add_generation_prompt=answer,
            enable_thinking=thinking,
        )

    def _shows_system_turn(self) -> bool:
        """Asked of a later turn too, because some templates move the system text to the newest one."""
        turns = [
            Turn("system", "@system@"),
            Turn("user", "@user@"),
            Turn("assistant", "a"),
            Turn("user", "b"),
        ]
        try:
            return "@system@" in self._render(turns, thinking=False, answer=True).partition("@user@")[0]
        except _FAULTS:
            return False


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: object, **options: Any) -> str:
    """Jinja's own escapes HTML, which models were not trained on."""
    options.setdefault("ensure_ascii", False)
    return json.dumps(value, **options)
