"""`execute_bash`"""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress

from rich.text import Text

from psyche.agent.approval import ApprovalRequest
from psyche.agent.command_scope import command_scope
from psyche.agent.tool import MAX_OUTPUT_CHARACTERS, ToolContext, builtin_tool
from psyche.text import one_line
from psyche.types.calls import ToolResult

RUNAWAY_BYTES = 20_000_000

_KEPT_BYTES = MAX_OUTPUT_CHARACTERS // 2 - 100
_DRAIN_SECONDS = 0.2
_NON_INTERACTIVE_ENVIRONMENT = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "NO_COLOR": "1",
    "TERM": "dumb",
}

# Standard input is a pipe that Psyche holds and never writes to. A watcher waits on it and kills the
# process group when it closes, so not even `kill -9` of Psyche leaves the command running.
_WRAPPER_SCRIPT = """
exec 3<&0 </dev/null
( { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & )
exec bash -c "$1" 3<&-
"""


class _OutputCollector(asyncio.SubprocessProtocol):
    """Collects a command's output, keeping only its start and its end."""

    def __init__(self) -> None:
        self.size = 0
        self.ended, self.drained = asyncio.Event(), asyncio.Event()
        self._head = self._tail = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        room = _KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]
        self.size += len(data)
        if self.size > RUNAWAY_BYTES:
            self.ended.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.ended.set()

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[cut: {left_out:,} bytes are left out]\n".encode() if left_out else b""
        written = (self._head + gap + self._tail).decode(errors="replace").replace("\r\n", "\n")
        # Colour codes are dropped, and a progress bar keeps only its last state, as on a terminal.
        return Text.from_ansi(written.rstrip()).plain


async def _execute_bash(context: ToolContext, command: str) -> ToolResult:
    await context.require_approval(
        ApprovalRequest("Run this command?", command, "bash", command_scope(command, context.workspace))
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PSYCHE_")}
    process, output = await asyncio.get_running_loop().subprocess_exec(
        _OutputCollector,
        "bash",
        "-c",
        _WRAPPER_SCRIPT,
        "bash",  # The script's $0, so that the command is $1.
        command,
        stderr=subprocess.STDOUT,
        cwd=context.workspace.root,
        env=environment | _NON_INTERACTIVE_ENVIRONMENT,
        start_new_session=True,
    )
    context.partial_output = output.text
    try:
        await output.ended.wait()
    finally:
        # The group is killed even if the command ended by itself, so that no background job outlives it.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.get_pid(), signal.SIGKILL)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    await output.drained.wait()
                    await output.ended.wait()
        finally:
            process.close()
    text, code = output.text(), process.get_returncode()
    if output.size > RUNAWAY_BYTES:
        summary = f"stopped after {RUNAWAY_BYTES // 10**6} MB of output"
    elif code:
        summary = f"exit code {code}"
    else:
        return ToolResult("ok", one_line(text.rpartition("\n")[2], 100) or "done", text or "(no output)")
    return ToolResult("failed", summary, f"{text}\n[{summary}]".strip())


EXECUTE_BASH = builtin_tool(
    "execute_bash",
    "Run a shell command. Background jobs end with it.",
    required={"command": "string"},
    title=lambda command: f"Running: {command}",
    run=_execute_bash,
)
