"""A model's chat template, rendered in a sandbox."""

import json
import re
from dataclasses import replace
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from psyche.elpis.backend import Prompt
from psyche.elpis.parsing.dialects import common, gemma, qwen
from psyche.elpis.parsing.dialects.dialect import Dialect
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.completions import Turn
from psyche.types.errors import ModelError
from psyche.types.events import ToolRequested

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

_TRAINING_MARKS = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")
_TEMPLATE_ERRORS = (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError)


class Template:
    def __init__(self, source: str, bos: str, eos: str) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(
            bos_token=bos,
            eos_token=eos,
            raise_exception=_raise_template_error,
            strftime_now=lambda form: datetime.now().astimezone().strftime(form),
        )
        # Transformers' {% generation %} blocks only mark text for training.
        source = _TRAINING_MARKS.sub(lambda m: f"{m[1]}{'endif' if m[2] else 'if true'}{m[3]}", source)
        try:
            self._template = environment.from_string(source)
        except _TEMPLATE_ERRORS as error:
            raise ModelError(
                f"The model's chat template is broken ({error}). Choose another model."
            ) from None
        self._takes_system = self._shows_system_turn()
        self.dialect = self._find_dialect()
        """The template's form of tool call, or None if it cannot write one that Psyche reads."""

    def render(self, prompt: Prompt, *, generation_prompt: bool) -> str:
        first, second, *rest = prompt.turns
        if not self._takes_system and first.role == "system":
            prompt = replace(prompt, turns=(Turn("user", f"{first.content}\n\n{second.content}"), *rest))
        try:
            text = self._render(prompt, generation_prompt=generation_prompt)
        except _TEMPLATE_ERRORS as error:
            # The error's text is left out, because the template wrote it and may have quoted the
            # conversation.
            raise ModelError(
                f"The model's chat template refused this conversation ({type(error).__name__}). "
                "Try /new, or choose another model."
            ) from None
        return self.dialect.mend_prompt(text) if self.dialect else text

    def _render(self, prompt: Prompt, *, generation_prompt: bool) -> str:
        tools = {"tools": [tool.as_openai() for tool in prompt.tools]} if prompt.tools else {}
        return self._template.render(
            messages=[_message(turn) for turn in prompt.turns],
            add_generation_prompt=generation_prompt,
            enable_thinking=prompt.thinking,
            **tools,
        )

    def _probe(self, prompt: Prompt) -> str:
        try:
            return self._render(prompt, generation_prompt=True)
        except _TEMPLATE_ERRORS:
            return ""

    def _shows_system_turn(self) -> bool:
        """Whether the template keeps the system text at the start of the prompt.

        The probe has a second user turn, because some templates move the system text to the newest one.
        """
        turns = (
            Turn("system", "@system@"),
            Turn("user", "@user@"),
            Turn("assistant", "a"),
            Turn("user", "b"),
        )
        return "@system@" in self._probe(Prompt(turns)).partition("@user@")[0]

    def _find_dialect(self) -> Dialect | None:
        """Has the template write a call, and sees which dialect reads the same call back."""
        schema = {"type": "object", "properties": {"key": {"type": "string", "description": ""}}}
        tool, call = ToolSchema("probe", "@tool@", schema), ToolCall("probe", {"key": "value"})
        turns = (Turn("user", "@user@"), Turn("assistant", "", (call,)), Turn("tool", "@result@", (call,)))
        text = self._probe(Prompt(turns, tools=(tool,)))
        if "@tool@" not in text or "@result@" not in text:
            return None
        for dialect in (qwen.DIALECT, gemma.DIALECT, common.DIALECT):
            read = CallSplitter(dialect, [tool]).feed(text.partition("@user@")[2])
            if any(isinstance(e, ToolRequested) and e.call.arguments == call.arguments for e in read):
                return dialect
        return None


def _message(turn: Turn) -> dict[str, Any]:
    message: dict[str, Any] = {"role": turn.role, "content": turn.content}
    if turn.role == "tool":
        message |= {"tool_call_id": turn.calls[0].id, "name": turn.calls[0].name}
    elif turn.calls:
        # Arguments are passed as a mapping. Given a JSON string, Qwen's template raises and Gemma's is
        # silently wrong.
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.calls
        ]
        message["reasoning_content"] = turn.thought
    return message


def _raise_template_error(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: object, **options: Any) -> str:
    """Replaces Jinja's `tojson` filter, which escapes HTML in a way that models were not trained on."""
    options.setdefault("ensure_ascii", False)
    return json.dumps(value, **options)
