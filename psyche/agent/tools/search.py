"""`search`"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Event

import regex
from pathspec import GitIgnoreSpec

from psyche.agent import files
from psyche.agent.tool import ToolContext, ToolError, builtin_tool
from psyche.agent.tools.reading import readable
from psyche.text import counted, one_line
from psyche.types.calls import ToolResult

MAX_MATCHES = 100

_Rules = Sequence[tuple[Path, GitIgnoreSpec]]


async def _search(context: ToolContext, pattern: str, path: str = ".") -> ToolResult:
    start = await readable(context, path)
    start.stat()
    try:
        # Unlike `re`, this can be given a time limit, and lets the event loop run while it matches.
        compiled = regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if pattern.islower() else 0))
    except regex.error as error:
        raise ToolError(f"The pattern is not a regular expression: {error}.") from None
    stop, deadline = Event(), time.monotonic() + context.seconds

    def matches() -> Iterator[str]:
        for file in _files(start, _inherited_rules(start), stop):
            with suppress(ToolError, PermissionError, FileNotFoundError):
                for number, line in enumerate(files.plain(files.read_text(file)).split("\n"), 1):
                    if compiled.search(
                        line, concurrent=True, timeout=min(1, max(0, deadline - time.monotonic()))
                    ):
                        yield f"{context.workspace.name(file)}:{number}: {one_line(line, 200)}"

    try:
        found = await asyncio.to_thread(lambda: list(islice(matches(), MAX_MATCHES + 1)))
    except TimeoutError:
        raise ToolError("The pattern is too slow. Use a simpler one.") from None
    finally:
        stop.set()
    if len(found) > MAX_MATCHES:
        found[-1] = "[cut: there are more matches]"
        return ToolResult("ok", f"over {MAX_MATCHES} matches", "\n".join(found))
    return ToolResult("ok", counted(len(found), "match", "matches"), "\n".join(found) or "No matches.")


def _files(path: Path, rules: _Rules, stop: Event) -> Iterator[Path]:
    """Links are not followed, since one could lead out of the workspace."""
    if not path.is_dir():
        yield path
        return
    rules = [*rules, *_rules_in(path)]
    with suppress(PermissionError):
        for entry in sorted(path.iterdir()):
            if not (stop.is_set() or entry.name == ".git" or entry.is_symlink() or _ignored(entry, rules)):
                yield from _files(entry, rules, stop)


def _ignored(path: Path, rules: _Rules) -> bool:
    """The nearest .gitignore with an opinion decides."""
    slash = "/" * path.is_dir()
    verdicts = (
        spec.check_file(f"{path.relative_to(folder)}{slash}").include for folder, spec in reversed(rules)
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _inherited_rules(start: Path) -> _Rules:
    """From the folders above, as far up as the root of the repository."""
    line = [start, *start.parents]
    top = next((n for n, folder in enumerate(line) if (folder / ".git").exists()), len(line))
    return [rule for folder in reversed(line[1 : top + 1]) for rule in _rules_in(folder)]


def _rules_in(folder: Path) -> _Rules:
    try:
        return [
            (
                folder,
                GitIgnoreSpec.from_lines(files.plain(files.read_text(folder / ".gitignore")).split("\n")),
            )
        ]
    except (OSError, ToolError, ValueError):
        return []


SEARCH = builtin_tool(
    "search",
    "Search files for a regex.",
    required={"pattern": "string"},
    optional={"path": "string"},
    title=lambda pattern, path=".": f"Searching {'' if path == '.' else f'{path} '}for {pattern}",
    run=_search,
)
