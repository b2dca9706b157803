"""The tools on offer to the model."""

from collections.abc import Sequence

from psyche.agent.tool import Arguments, Tool, ToolError
from psyche.agent.tools import agenda, editing, forgetting, memory, reading, search, shell
from psyche.text import one_line
from psyche.types.calls import ToolCall


class Toolbox:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tuple(tools)
        self.schemas = tuple(tool.schema for tool in tools)
        self._by_name = {tool.schema.name: tool for tool in tools}
        if len(self._by_name) < len(tools):
            raise ValueError("Two tools have the same name.")

    def resolve(self, call: ToolCall) -> tuple[Tool, Arguments]:
        """The called tool and its checked arguments. Raises a `ToolError` that says what to correct."""
        # Imported here because jsonschema takes a tenth of a second to load, which would delay the launch.
        from psyche.agent.arguments import checked_arguments

        if call.fault:
            raise ToolError(f"The call could not be read: {call.fault}. Write it again.")
        if call.name not in self._by_name:
            raise ToolError(f"There is no tool {call.name}. The tools are {', '.join(self._by_name)}.")
        tool = self._by_name[call.name]
        return tool, checked_arguments(tool, call.arguments)

    def describe(self, call: ToolCall) -> str:
        """One line that tells the user what the call does."""
        try:
            tool, arguments = self.resolve(call)
        except ToolError:
            return "A tool call that could not be used"
        return one_line(tool.title(arguments), 200)


def builtin_toolbox() -> Toolbox:
    return Toolbox(
        [
            reading.READ_FILE,
            editing.WRITE_FILE,
            editing.EDIT_FILE,
            reading.LIST_DIRECTORY,
            search.SEARCH,
            shell.EXECUTE_BASH,
            memory.RECALL_MEMORIES,
            memory.STORE_MEMORY,
            forgetting.OFFER_TO_FORGET,
            agenda.SET_REMINDER,
            agenda.MOVE_EVENT,
            agenda.LIST_AGENDA,
        ]
    )
