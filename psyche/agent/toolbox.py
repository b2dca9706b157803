"""The tools on offer to the model."""

from collections.abc import Collection, Sequence

from psyche.agent import tool_index
from psyche.agent.tool import Arguments, Tool, ToolError
from psyche.agent.tools import agenda, editing, forgetting, memory, reading, search, shell
from psyche.text import one_line
from psyche.types.calls import ToolCall


class Toolbox:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tuple(tools)
        """Psyche's own tools, whether they are on or off."""
        self.offer((), disabled=())

    def offer(self, server_tools: Sequence[Tool], *, disabled: Collection[str]) -> None:
        """Sets what the model is given from its next message on, which changes the start of the prompt."""
        every = (*self.tools, *server_tools)
        if len({tool.schema.name for tool in every}) < len(every):
            raise ValueError("Two tools have the same name.")
        self.schemas = tuple(tool.schema for tool in self.tools if tool.schema.name not in disabled)
        self.server_schemas = tuple(tool.schema for tool in server_tools if tool.schema.name not in disabled)
        self.extra_tools = tool_index.alternatives(self.server_schemas)
        finder = [tool_index.finder(self.server_schemas)] if server_tools else []
        self._by_name = {tool.schema.name: tool for tool in (*every, *finder)}
        self._disabled = frozenset(disabled)

    def resolve(self, call: ToolCall) -> tuple[Tool, Arguments]:
        """The called tool and its checked arguments. Raises a `ToolError` that says what to correct."""
        tool, arguments = self._checked(call)
        if tool.schema.name in self._disabled:
            raise ToolError(f"The user has turned off {tool.schema.name}.")
        return tool, arguments

    def describe(self, call: ToolCall) -> str:
        """One line that tells the user what the call does."""
        try:
            tool, arguments = self._checked(call)
        except ToolError:
            if call.result and call.result.outcome == "ok":  # Its server has since been removed or changed.
                return one_line(f"Using {tool_index.called_name(call)}", 200)
            return "A tool call that could not be used"
        return one_line(tool.title(arguments), 200)

    def _checked(self, call: ToolCall) -> tuple[Tool, Arguments]:
        # Imported here because jsonschema takes a tenth of a second to load, which would delay the launch.
        from psyche.agent.arguments import checked_arguments

        if call.fault:
            raise ToolError(f"The call could not be read: {call.fault}. Write it again.")
        if call.name != tool_index.USE_TOOL.name:
            tool = self._named(call.name)
            return tool, checked_arguments(tool, call.arguments)
        name, given = tool_index.unwrapped(call)
        tool = self._named(name)
        if tool_index.SEPARATOR not in name:
            raise ToolError(f"{name} is not in the index. Call it directly.")
        try:
            return tool, checked_arguments(tool, given)
        except ToolError as error:  # The model may never have seen this tool's schema.
            raise ToolError(f"{error}\n{tool_index.in_full(tool.schema)}") from None

    def _named(self, name: str) -> Tool:
        if name in self._by_name:
            return self._by_name[name]
        names = [schema.name for schema in self.schemas] + tool_index.closest_names(name, self.server_schemas)
        lead = "The tools include" if self.server_schemas else "The tools are"
        raise ToolError(f"There is no tool {name}. {lead} {', '.join(names) or 'none'}.")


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
