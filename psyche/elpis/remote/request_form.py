"""The fields of a request, leaving out those that this server has refused."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.remote import openai_format
from psyche.elpis.remote.failures import RefusalError
from psyche.elpis.remote.served_model import ServedModel

_OPTIONAL = (
    "chat_template_kwargs",
    "stream_options",
    "parallel_tool_calls",
    "grammar",
    "temperature",
    "top_p",
    "top_k",
    "presence_penalty",
    "frequency_penalty",
    "seed",
    "max_tokens",
)
_EFFORTS = {True: ("medium",), False: ("none", "minimal", "low")}
"""The values of `reasoning_effort` with thinking on and off, best first."""

_ABOUT_THOUGHTS = re.compile(r"messages.*\breasoning|\breasoning_content")
_ABOUT_EFFORT = re.compile(r"reasoning|\bthink", re.IGNORECASE)
_ABOUT_TOOLS = re.compile(r"not support tools|support tool use|--enable-auto-tool-choice|--jinja")


@dataclass(frozen=True)
class RequestForm:
    name: str
    model: ServedModel
    refused: frozenset[str] = frozenset()
    """Names of fields, values of `reasoning_effort`, "thoughts" and "tools"."""

    @property
    def tools_are_prompted(self) -> bool:
        """Whether the tools are described in the system turn, and called in the reply's text."""
        return "tools" in self.refused

    def prompt_fields(self, prompt: Prompt) -> dict[str, Any]:
        if self.tools_are_prompted:
            return openai_format.plain_prompt_fields(prompt)
        thought_key = "reasoning" if self.model.server == "Ollama" else "reasoning_content"
        return openai_format.prompt_fields(prompt, None if "thoughts" in self.refused else thought_key)

    def fields(self, prompt: Prompt, sampling: Sampling) -> dict[str, Any]:
        controls = sampling.controls
        if self.tools_are_prompted:
            controls = replace(controls, must_call=False, one_call=False)
        fields: dict[str, Any] = {
            "model": self.name,
            "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens": sampling.max_tokens,
            "stream_options": {"include_usage": True},
            # Some servers take the choice of thinking from here, and others from `reasoning_effort`.
            "chat_template_kwargs": {"enable_thinking": prompt.thinking},
            "reasoning_effort": next((e for e in _EFFORTS[prompt.thinking] if e not in self.refused), None),
            "grammar": sampling.grammar if self.model.server == "llama-server" else None,
            **self.model.sampling,
            **({} if sampling.temperature is None else {"temperature": sampling.temperature}),
            **openai_format.control_fields(controls),
            **self.prompt_fields(prompt),
        }
        return {key: value for key, value in fields.items() if value is not None and key not in self.refused}

    def without_what_was_refused(self, sent: dict[str, Any], refusal: RefusalError) -> Self | None:
        """The form to try next, or None if the refusal names nothing that a request can do without."""
        blamed = {key for key in _OPTIONAL if key in sent and re.search(rf"\b{key}\b", refusal.blames)}
        if "tools" in sent and _ABOUT_TOOLS.search(refusal.words):
            blamed = {"tools"}
        elif refusal.status not in (400, 422):
            return None
        elif _ABOUT_THOUGHTS.search(refusal.blames):
            blamed.add("thoughts")
        elif "reasoning_effort" in sent and _ABOUT_EFFORT.search(refusal.blames):
            blamed.add(sent["reasoning_effort"])
        return replace(self, refused=self.refused | blamed) if blamed - self.refused else None
