import re
import tomllib
from pathlib import Path

import pytest

from psyche.config import Settings, load_settings
from psyche.config_writer import save_settings
from psyche.types.errors import ConfigError

EXAMPLE = Path(__file__).parents[1] / "config.example.toml"


def load(home, content, environment=None, model=None):
    home.config.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(home.config, environment or {}, model)


def test_the_example_holds_every_setting_at_its_default():
    assert tomllib.loads(EXAMPLE.read_text()) == Settings().model_dump()
    assert load_settings(EXAMPLE, {}) == Settings()


def test_the_example_explains_every_setting():
    lines = EXAMPLE.read_text().splitlines()
    assert all(lines[n - 1].startswith("# ") for n, line in enumerate(lines) if re.match(r"\w+ =", line))


def test_flags_beat_the_environment_which_beats_the_file(home):
    file = '[model]\nname = "file"\ngpu_layers = 3\nthinking = true'
    environment = {"PSYCHE_MODEL__NAME": "environment", "PSYCHE_MODEL__GPU_LAYERS": "20"}
    model = load(home, file, environment, "flag").model
    assert (model.name, model.gpu_layers, model.thinking) == ("flag", 20, True)
    assert load(home, file, environment).model.name == "environment"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "[model]\ncontext_token = 5",
            "no setting `model.context_token`. Did you mean `model.context_tokens`",
        ),
        ("[dream]\nidle_seconds = 5", "Did you mean `dreams.idle_seconds`"),
        ("idle_seconds = 5", "`idle_seconds` under [dreams]"),
        ('model = "tiny"', "Did you mean `model.name`"),
        ("[zebra]\nstripes = 5", "Remove it. The settings are model.name,"),
        (
            '[model]\ngpu_layers = "lots"',
            "`model.gpu_layers` cannot be 'lots'. It must be \"auto\" or a whole",
        ),
        ("[model]\ngpu_layers = true", "`model.gpu_layers` cannot be true"),
        ("[model]\ncontext_tokens = 12", 'It must be "auto" or a whole number from 512'),
        ("[dreams]\nidle_seconds = nan", "`dreams.idle_seconds` cannot be nan"),
        ("[model.name]\nx = 1", "`model.name` cannot be"),
        ("[model]\nname = “tiny”", "line 2"),
        ("[model]".encode("utf-16"), "Save it again as UTF-8"),
        ("a = " + "[" * 20_000, "nested too deeply"),
        ("#" * 200_000, "over 100,000 bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(home, content, said):
    with pytest.raises(ConfigError) as raised:
        load(home, content)
    assert str(raised.value).startswith(str(home.config))
    assert said in str(raised.value)


@pytest.mark.parametrize("name", ["PSYCHE_DREAMS__IDLE_SECONDS", "PSYCHE_DREAMS__IDLE"])
def test_a_mistake_in_the_environment_names_the_variable(home, name):
    with pytest.raises(ConfigError, match=f"{name}: .*dreams.idle_seconds"):
        load(home, "", {name: "soon"})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('[mcp_servers]\ncommand = "hunter2"', "needs a section with its name"),
        ('[mcp_server.git]\ncommand = "hunter2"', "under [mcp_servers.NAME]"),
        ('[mcp_servers.a__b]\ncommand = "hunter2"', "needs another name"),
        ("[mcp_servers.git]", "[mcp_servers.git] does not say where the server is"),
        ('[mcp_servers.git]\ncmd = "hunter2"', "has no setting `cmd`"),
        ('[mcp_servers.git]\ncommand = "x"\nargs = "hunter2"', "`args` must be a list of texts"),
        ('[mcp_servers.git]\ncommand = "x"\nenv = {A = "hunter2", B = 1}', "`env` must be a table of texts"),
        ('[mcp_servers.git]\ncommand = "x"\nheaders = {A = "hunter2"}', "both `command` and `headers`"),
        ('[mcp_servers.git]\nurl = "http://me:hunter2@localhost"', "with no password in it"),
        ('[mcp_servers.git]\nurl = "http://localhost"\nheaders = {A = "hunter2\\n"}', "`headers` must be"),
    ],
)
def test_a_mistake_in_an_mcp_server_names_the_fix_and_quotes_no_value(home, content, said):
    with pytest.raises(ConfigError, match=re.escape(said)) as raised:
        load(home, content)
    assert "hunter2" not in str(raised.value)


def test_a_servers_keys_are_read_as_written_and_never_dumped(home):
    settings = load(home, '[mcp_servers.git]\ncommand = "x"\nenv = {Key = " hunter2"}')
    assert settings.mcp_servers["git"].env == {"Key": " hunter2"}
    assert "hunter2" not in settings.model_dump_json() + repr(settings)


def test_the_environment_gives_a_list_with_commas_between(home):
    tools = load(home, "", {"PSYCHE_TOOLS__DISABLED": "search, git__*"}).tools
    assert tools.disabled == ["search", "git__*"]


def test_a_file_saved_on_windows_reads_the_same(home):
    assert load(home, b'\xef\xbb\xbf[model]\r\nname = "tiny"\r\n').model.name == "tiny"


def test_a_relative_path_is_taken_from_the_file(home):
    model = load(home, '[model]\nname = "./mine.gguf"\nfolder = "weights"').model
    assert (Path(model.name), model.download_folder) == (home.data / "mine.gguf", home.data / "weights")


@pytest.mark.parametrize("before", ["", EXAMPLE.read_text(), "model.threads = 2 # mine\n"], ids=len)
def test_saving_the_model_changes_nothing_else(home, before):
    settings = load(home, before)
    save_settings(home.config, {"model.name": 'odd "name".gguf'})
    saved = load_settings(home.config, {})
    assert saved.model == settings.model.model_copy(update={"name": 'odd "name".gguf'})
    assert home.config.read_text().count("#") == before.count("#")
