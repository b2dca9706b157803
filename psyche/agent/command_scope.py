"""What "always" allows when the user approves a shell command."""

import re
import shlex
from collections.abc import Sequence

from psyche.agent.workspace import Workspace

_SHELL_SYNTAX = frozenset(";&|<>$`(){}\\!#\n\r")
"""A command with any of these characters, even inside quotes, is never offered "always".

Asking needlessly costs less than a parser that disagrees with bash.
"""
_EXPANDED = frozenset("*?[~@")
"""Bash or the program may turn a word with one of these into paths or options that cannot be seen here."""

_GIT_OUTPUT = "--stat --shortstat --numstat --name-only --name-status --no-color --patch --unified"
_HARMLESS_OPTIONS = {
    "cat": "-AbEnsTv --number",
    "du": "-achkmsd --max-depth --summarize --human-readable",
    "echo": "-en",
    "grep": "-ABCEFHIchilLmnoqrsvwx --count --ignore-case --line-number --recursive",
    "head": "-cnq --lines --bytes",
    "ls": "-1AFRSadhilrt --all --human-readable",
    "pwd": "",
    "stat": "",
    "tail": "-cnq --lines --bytes",
    "wc": "-Lclmw --lines --words --bytes",
    "git blame": "-Lsw",
    "git diff": f"-Upw --cached --staged {_GIT_OUTPUT}",
    "git log": f"-np --all --author --decorate --graph --max-count --oneline --since --until {_GIT_OUTPUT}",
    "git show": f"-Ups --oneline {_GIT_OUTPUT}",
    "git status": "-bs --branch --porcelain --short",
    "cargo build": "-qv --all-targets --quiet --release",
    "cargo check": "-qv --all-targets --quiet --release",
    "cargo test": "-qv --all-targets --quiet --release --lib",
    "mypy": "--strict",
    "pytest": "-klmqsvx --collect-only --durations --exitfirst --ff --lf --maxfail --quiet --tb --verbose",
    "ruff check": "-q --diff --ignore --select --statistics",
}
"""The commands that "always" covers with other arguments, and the options that it then allows: those that
write nothing, run nothing else, name no file and follow no link. Single letters share one dash.
"""


def command_scope(command: str, workspace: Workspace) -> str | None:
    """What "always" would allow for a shell command, in words. None if it must be approved every time."""
    if _SHELL_SYNTAX & set(command):
        return None
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    for length in (1, 2):
        program, arguments = " ".join(words[:length]), words[length:]
        if program.split() == words[:length] and _stays_inside(program, arguments, workspace):
            return f"{program} in the workspace"
    return f"exactly: {command.strip()}"


def _stays_inside(program: str, arguments: Sequence[str], workspace: Workspace) -> bool:
    if program not in _HARMLESS_OPTIONS:
        return False
    # A repository that begins above the workspace would show its other files.
    if program.startswith("git ") and not (workspace.root / ".git").exists():
        return False
    options = _HARMLESS_OPTIONS[program].split()
    return all(
        _is_inside(word, workspace) and (not word.startswith("-") or _is_harmless(word, options))
        for word in arguments
    )


def _is_harmless(option: str, harmless: Sequence[str]) -> bool:
    if option.startswith("--"):
        return option == "--" or option.partition("=")[0] in harmless
    letters = next((group for group in harmless if not group.startswith("--")), "")
    return set(option[1:].rstrip("0123456789")) <= set(letters) - {"-"}


def _is_inside(word: str, workspace: Workspace) -> bool:
    """Any word may be a path, and so may its parts, as in `--option=path` and `path::test`."""
    if _EXPANDED & set(re.sub(r"(?<=\w)~", "", word)):  # Bash leaves the tilde of `HEAD~1` alone.
        return False
    return all(workspace.contains(workspace.locate(part)) for part in (word, *re.split("[=:]", word)))
