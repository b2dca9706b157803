import pytest

from psyche.agent.command_scope import command_scope
from psyche.agent.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work" / ".git").mkdir(parents=True)
    (tmp_path / "work" / "link").symlink_to(tmp_path)
    return Workspace(tmp_path / "work")


@pytest.mark.parametrize(
    ("approved", "covered"),
    [
        ("pytest -q", "pytest -x -k 'one or two' --tb=short tests/test_a.py::test_b"),
        ("cat a.py", "cat -n 'my notes/b.md' src/../c.py"),
        ("head a", "head -20 -n5 b"),
        ("git diff", "git diff --stat HEAD~1 -- src"),
        ("grep x a", "grep -rn TODO ."),
    ],
)
def test_always_covers_harmless_arguments_in_the_workspace(workspace, approved, covered):
    assert command_scope(approved, workspace) == command_scope(covered, workspace)


@pytest.mark.parametrize(
    "command",
    [
        *(
            "cat /etc/passwd",
            "cat ../secret",
            "cat ~/secret",
            "cat link/secret",
            "cat a ./../b",
            "cat l*/secret",
        ),
        *(
            "cat -- -/../../secret",
            "ls -L",
            "ls -laL",
            "grep -R x .",
            "grep -f/etc/passwd a",
            "wc --files0-from=a",
        ),
        *("pytest --basetemp=/tmp/x", "pytest --basetemp src", "pytest --base=src", "pytest -p plugin"),
        *("pytest -o cache_dir=src", "pytest @options", "pytest link::test", "mypy --junit-xml a"),
        *("git diff --output=a", "git diff --ext-diff", "git diff --no-index a /etc/passwd", "git -C .. log"),
        *("ruff check --fix", "go test -exec=rm", "npm test -- --anything", "cargo test --config=x"),
        *("'git diff' a", "X=1 ls"),
    ],
)
def test_anything_else_is_allowed_only_exactly(workspace, command):
    assert command_scope(command, workspace) == f"exactly: {command}"


def test_git_is_not_covered_below_the_top_of_its_repository(workspace):
    (below := workspace.root / "src").mkdir()
    assert command_scope("git show HEAD:secret", Workspace(below)).startswith("exactly")
