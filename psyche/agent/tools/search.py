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
from psyche.agent.tools.reading import locate_for_reading
from psyche.text import counted, one_line
from psyche.types.calls import ToolResult

MAX_MATCHES = 100

_IgnoreRules = Sequence[tuple[Path, GitIgnoreSpec]]
"""Each .gitignore that applies, with its folder, outermost first."""


async def _search(context: ToolContext, pattern: str, path: str = ".") -> ToolResult:
    start = await locate_for_reading(context, path)
    start.stat()  # Raises if the path does not exist.
    try:
        # Unlike `re`, `regex` can be given a time limit, and lets the event loop run while it matches.
        compiled = regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if pattern.islower() else 0))
    except regex.error as error:
        raise ToolError(f"The pattern is not a regular expression: {error}.") from None
    stop, deadline = Event(), time.monotonic() + context.timeout_seconds

    def matches() -> Iterator[str]:
        for file in _files_under(start, _inherited_rules(start), stop):
            with suppress(ToolError, PermissionError, FileNotFoundError):
                for number, line in enumerate(files.normalise(files.read_text(file)).split("\n"), 1):
                    timeout = min(1, max(0, deadline - time.monotonic()))
                    if compiled.search(line, concurrent=True, timeout=timeout):
                        yield f"{context.workspace.display_name(file)}:{number}: {one_line(line, 200)}"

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


def _files_under(path: Path, rules: _IgnoreRules, stop: Event) -> Iterator[Path]:
    """The files to search under a path. Links are skipped, since one could lead out of the workspace."""
    if not path.is_dir():
        yield path
        return
    rules = [*rules, *_rules_in(path)]
    with suppress(PermissionError):
        for entry in sorted(path.iterdir()):
            if not (stop.is_set() or entry.name == ".git" or entry.is_symlink() or _ignored(entry, rules)):
                yield from _files_under(entry, rules, stop)


def _ignored(path: Path, rules: _IgnoreRules) -> bool:
    """Whether a path is ignored. The nearest .gitignore that has a rule for it decides."""
    slash = "/" if path.is_dir() else ""
    verdicts = (
        spec.check_file(f"{path.relative_to(folder)}{slash}").include for folder, spec in reversed(rules)
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _inherited_rules(start: Path) -> _IgnoreRules:
    """The .gitignore rules of the folders above `start`, as far up as the root of the repository."""
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), len(folders))
    return [rule for folder in reversed(folders[1 : top + 1]) for rule in _rules_in(folder)]


def _rules_in(folder: Path) -> _IgnoreRules:
    try:
        lines = files.normalise(files.read_text(folder / ".gitignore")).split("\n")
        return [(folder, GitIgnoreSpec.from_lines(lines))]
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
