"""Tools for a model whose template has none: described in the system turn, and called in the common form."""

from collections.abc import Sequence
from importlib.resources import files

from psyche.elpis.parsing.dialects import common
from psyche.text import quoted
from psyche.types.calls import ToolSchema
from psyche.types.completions import Turn

_INSTRUCTIONS = files(__package__).joinpath("prompted.txt").read_text(encoding="utf-8").strip()


def as_plain_turns(turns: Sequence[Turn], tools: Sequence[ToolSchema]) -> list[Turn]:
    plain: list[Turn] = []
    for previous, turn in zip([None, *turns], turns, strict=False):
        if turn.role == "system" and tools:
            listing = _INSTRUCTIONS.format(tools="\n".join(map(_signature, tools)))
            plain.append(Turn("system", f"{listing}\n\n{turn.content}"))
        elif turn.role == "tool":
            earlier = f"{plain.pop().content}\n" if previous and previous.role == "tool" else ""
            plain.append(Turn("user", f"{earlier}[Result of {turn.calls[0].name}: {quoted(turn.content)}]"))
        else:
            parts = [turn.content, *map(common.write, turn.calls)]
            plain.append(Turn(turn.role, "\n".join(filter(None, parts))))
    return plain


def _signature(tool: ToolSchema) -> str:
    parameters = (f"{key}{'' if key in tool.required else '?'}" for key in tool.argument_names)
    return f"- {tool.name}({', '.join(parameters)}): {tool.description}"
