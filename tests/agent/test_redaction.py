import pytest

from psyche.agent.servers.redaction import Redactor
from psyche.config import McpServerSettings


def redacted(text, *args):
    return Redactor(McpServerSettings(command="server", args=list(args))).text(text)


@pytest.mark.parametrize(
    ("args", "name"),
    [
        (["--api-key", "hunter2"], "api-key"),
        (["--token=hunter2"], "token"),
        (["run", "-e", "GITHUB_TOKEN=hunter2"], "GITHUB_TOKEN"),
        (["--header", "Authorization: Bearer hunter2"], "Authorization"),
        (["postgresql://anna:hunter2@localhost/books"], "password"),
        (["http://localhost/mcp?page=2&apiKey=hunter2"], "apiKey"),
    ],
)
def test_a_secret_among_the_arguments_is_hidden(args, name):
    assert redacted("refused: hunter2", *args) == f"refused: [{name}]"


def test_other_arguments_can_be_repeated():
    args = ["--author", "Anna Lindqvist", "--keyspace=library", "--no-token", "--verbose", "key", "bookshelf"]
    assert redacted(" ".join(args), *args) == " ".join(args)


@pytest.mark.parametrize(
    ("name", "value"),
    [("DB_PASSWORD", "open sesame"), ("apiKey", "abcd"), ("GITHUB_PAT", "ghp_x7Qa91"), ("PIN", "20481024")],
)
def test_a_variable_is_hidden_for_its_name_or_for_its_digits(name, value):
    redactor = Redactor(McpServerSettings(command="server", env={name: value}))
    assert redactor.text(f"refused: {value}") == f"refused: [{name}]"


def test_ordinary_settings_can_be_repeated():
    env = {"GIT_AUTHOR_NAME": "Psyche", "USE_AUTH": "true", "TZ": "Europe/London", "MAX_TOKENS": "4096"}
    text = " ".join(env.values())
    assert Redactor(McpServerSettings(command="server", env=env)).text(text) == text
