"""Settings: flags over the environment over config.toml over the defaults."""

import difflib
import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from psyche.types.errors import ConfigError

MAX_CONFIG_BYTES = 100_000

USUAL_WINDOW = 8192
LARGEST_AUTO_WINDOW = 32_768
"""Past this, a window costs more memory, time and fees than it adds to what recall already brings."""

_SECRET_KEYS = ("model.api_key", "model.url", "server.api_key")
_SERVER_NAME = re.compile(r"(?=.{1,32}\Z)[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")
"""A server's name begins the names of its tools, and two underscores end it there."""


Tokens = Literal["auto"] | Annotated[int, Field(ge=0, le=10**5)]
_ProcessText = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_VariableName = Annotated[str, Field(pattern=r"^[^=\x00]+$")]
_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^([!-~]([ -~]*[!-~])?)?$")]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _plain_address(url: str) -> str:
    """Raises ValueError unless the address is empty, or is HTTP with no password in it."""
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in url):
        raise ValueError
    return url


class _Section(BaseModel):
    """A field's description completes the sentence "It must be ..."."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_bool_as_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError
        return value


class ModelSettings(_Section):
    name: str = Field(
        default="", description="a catalogue name, a path to a GGUF file, or hf:owner/repo/file.gguf"
    )
    url: str = Field(
        default="", description="an address such as http://localhost:8080/v1, with no password in it"
    )
    api_key: str = Field(default="", pattern=r"^[!-~]*$", repr=False, description="ASCII text without spaces")
    local_servers: str = Field(
        default="http://localhost:11434/v1, http://localhost:1234/v1",
        description="addresses on this machine, such as http://localhost:1234/v1, with commas between",
    )
    folder: str = Field(default="", description="the path of a folder")
    context_tokens: Literal["auto"] | Annotated[int, Field(ge=512, le=2**20)] = Field(
        default="auto", description='"auto" or a whole number from 512 to 1048576'
    )
    max_reply_tokens: int = Field(default=2048, ge=1, description="a whole number, 1 or more")
    gpu_layers: Literal["auto"] | Annotated[int, Field(ge=0, le=9999)] = Field(
        default="auto", description='"auto" or a whole number from 0 to 9999'
    )
    threads: Literal["auto"] | Annotated[int, Field(ge=1, le=512)] = Field(
        default="auto", description='"auto" or a whole number from 1 to 512'
    )
    temperature: Literal["auto"] | Annotated[float, Field(ge=0, le=2)] = Field(
        default="auto", description='"auto" or a number from 0 to 2'
    )
    thinking: bool = Field(default=False, description="true or false")

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        return _plain_address(url)

    @field_validator("local_servers")
    @classmethod
    def _are_all_on_this_machine(cls, addresses: str) -> str:
        urls = [_plain_address(url.strip()) for url in addresses.split(",")]
        if not all(is_loopback(urlsplit(url).hostname or "") for url in urls if url):
            raise ValueError
        return addresses

    @property
    def expected_window(self) -> int:
        """The window to reckon with until a model or its server has said more."""
        return USUAL_WINDOW if self.context_tokens == "auto" else self.context_tokens

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "localhost")

    @property
    def fixed_temperature(self) -> float | None:
        return None if self.temperature == "auto" else self.temperature

    @property
    def download_folder(self) -> Path:
        folder = Path(self.folder) if self.folder else user_cache_path("psyche") / "models"
        return folder.expanduser().absolute()


class MemorySettings(_Section):
    enabled: bool = Field(default=True, description="true or false")
    embedder: str = Field(
        default="intfloat/e5-small-v2",
        min_length=1,
        description="the name or folder of a sentence-transformers model",
    )
    association_embedder: str = Field(
        default="sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="the name or folder of a sentence-transformers model",
    )
    importance_threshold: float = Field(default=0.6, ge=0, le=1, description="a number from 0 to 1")
    prune: bool = Field(default=False, description="true or false")
    note_tokens: Tokens = Field(default="auto", description='"auto" or a whole number from 0 to 100000')
    profile_tokens: Tokens = Field(default="auto", description='"auto" or a whole number from 0 to 100000')


class BackupSettings(_Section):
    enabled: bool = Field(default=True, description="true or false")
    folder: str = Field(default="", description="the path of a folder")

    @property
    def chosen_folder(self) -> Path | None:
        return Path(os.path.expanduser(self.folder)).absolute() if self.folder else None  # noqa: PTH111


class MoodSettings(_Section):
    enabled: bool = Field(default=True, description="true or false")
    valence: float = Field(default=0.15, ge=-0.8, le=0.8, description="a number from -0.8 to 0.8")
    arousal: float = Field(default=0, ge=-0.8, le=0.8, description="a number from -0.8 to 0.8")
    half_life_minutes: float = Field(default=30, ge=1, le=10**5, description="a number from 1 to 100000")
    steering: bool = Field(default=False, description="true or false")


class DreamSettings(_Section):
    enabled: bool = Field(default=True, description="true or false")
    idle_seconds: float = Field(default=60, gt=0, le=10**6, description="a number above 0, up to 1000000")
    daily_minutes: float = Field(default=10, ge=0, description="a number, 0 or more")
    on_remote_server: bool = Field(default=False, description="true or false")


class ChatSettings(_Section):
    persona: str = Field(default="psyche", min_length=1, description="the name of a persona")
    greetings: bool = Field(default=True, description="true or false")


class ToolSettings(_Section):
    enabled: bool = Field(default=True, description="true or false")
    timeout_seconds: float = Field(default=30, gt=0, le=10**6, description="a number above 0, up to 1000000")
    max_steps: int = Field(default=20, ge=1, description="a whole number, 1 or more")
    disabled: list[str] = Field(default=[], description='a list of tools, such as ["execute_bash"]')
    allowed: list[str] = Field(default=[], description='a list of MCP tools, such as ["git__git_log"]')

    @field_validator("disabled", "allowed", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        """An environment variable can only hold text."""
        return names.replace(",", " ").split() if isinstance(names, str) else names


class McpServerSettings(_Section):
    """One `[mcp_servers.NAME]`: a program to start, or an address."""

    model_config = ConfigDict(str_strip_whitespace=False)

    command: _ProcessText = Field(
        default="", description="one program's name or path, with the rest in `args`"
    )
    args: list[_ProcessText] = Field(
        default=[], repr=False, description='a list of texts, such as ["-v", "8"]'
    )
    env: dict[_VariableName, _ProcessText] = Field(
        default={}, repr=False, description='a table of texts, such as { PORT = "80" }'
    )
    url: str = Field(
        default="",
        repr=False,
        description="an address such as http://localhost:3001/mcp, with no password in it",
    )
    headers: dict[_HeaderName, _HeaderValue] = Field(
        default={}, repr=False, description='a table of ASCII texts, such as { Authorization = "Bearer KEY" }'
    )

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        return _plain_address(url)


class ServerSettings(_Section):
    api_key: str = Field(default="", pattern=r"^[!-~]*$", repr=False, description="ASCII text without spaces")
    require_key: bool = Field(default=True, description="true or false")
    allowed_hosts: str = Field(default="", description="host names, with commas between")
    allowed_origins: str = Field(
        default="", description="origins such as http://localhost:3000, with commas between"
    )


class ScreenSettings(_Section):
    theme: Literal["dark", "light"] = Field(default="dark", description='"dark" or "light"')


class Settings(_Section):
    model: ModelSettings = ModelSettings()
    memory: MemorySettings = MemorySettings()
    backups: BackupSettings = BackupSettings()
    mood: MoodSettings = MoodSettings()
    dreams: DreamSettings = DreamSettings()
    chat: ChatSettings = ChatSettings()
    tools: ToolSettings = ToolSettings()
    server: ServerSettings = ServerSettings()
    screen: ScreenSettings = ScreenSettings()
    mcp_servers: dict[str, McpServerSettings] = Field(default={}, exclude=True)
    """Left out of every dump, so that the servers' keys never go to the host, which has no use for them."""

    def value_of(self, key: str) -> object:
        """`key` is a section and a name, as in `model.url`."""
        return attrgetter(key)(self)


REQUIREMENTS = {
    f"{section}.{key}": str(field.description)
    for section, values in Settings()
    if isinstance(values, _Section)
    for key, field in type(values).model_fields.items()
}


@dataclass(frozen=True)
class _Entry:
    key: str
    value: object
    source: str


def load_settings(path: Path, environment: Mapping[str, str], model: str | None = None) -> Settings:
    document = _read_toml(path)
    mcp_servers = _mcp_servers(document.pop("mcp_servers", {}), path)
    entries = [*_from_file(document, path), *_from_environment(environment)]
    if model is not None:
        entries.append(_Entry("model.name", model, "--model"))
    effective = {entry.key: entry for entry in entries}
    sections: dict[str, dict[str, object]] = {}
    for entry in effective.values():
        if entry.key not in REQUIREMENTS:
            raise ConfigError(f"{entry.source}: there is no setting `{entry.key}`. {_suggest(entry.key)}")
        section, key = entry.key.split(".")
        sections.setdefault(section, {})[key] = entry.value
    try:
        return Settings.model_validate({**sections, "mcp_servers": mcp_servers})
    except ValidationError as error:
        entry = effective[".".join(map(str, error.errors()[0]["loc"][:2]))]
        shown = str(entry.value).lower() if isinstance(entry.value, bool) else repr(entry.value)
        shown = "that" if entry.key in _SECRET_KEYS else shown
        raise ConfigError(
            f"{entry.source}: `{entry.key}` cannot be {shown:.80}. It must be {REQUIREMENTS[entry.key]}."
        ) from None


def parse_setting(key: str, text: str) -> object:
    """The value that a setting takes from typed text. Raises `ConfigError` if it can take none."""
    section, name = key.split(".")
    try:
        return Settings.model_validate({section: {name: text}}).value_of(key)
    except ValidationError:
        raise ConfigError(f"It must be {REQUIREMENTS[key]}.") from None


def read_small_file(path: Path) -> str:
    """Empty if it is not there."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ConfigError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes. Keep only settings in it.")
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Make it a file you can read.") from error


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_small_file(path))
    except ValueError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. "
            'Write one `key = value` a line under a [section], with text in straight "quotes".'
        ) from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply. Settings go one level under a [section].") from None


def _mcp_servers(tables: object, path: Path) -> dict[str, McpServerSettings]:
    if not (isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise ConfigError(f"{path}: each MCP server needs a section with its name, as in [mcp_servers.git].")
    return {name: _mcp_server(name, table, f"{path}: [mcp_servers.{name}]") for name, table in tables.items()}


def _mcp_server(name: str, table: dict[str, Any], source: str) -> McpServerSettings:
    """No error quotes a value, since any of them may hold a key."""
    if not _SERVER_NAME.fullmatch(name):
        raise ConfigError(
            f"{source} needs another name: up to 32 letters and digits that begin with a letter, "
            "with one - or _ between words."
        )
    choice = "Give `command`, with any `args` and `env`, or else `url`, with any `headers`."
    fields = McpServerSettings.model_fields
    if unknown := sorted(table.keys() - fields.keys()):
        raise ConfigError(f"{source} has no setting `{unknown[0]}`. {choice}")
    try:
        server = McpServerSettings.model_validate(table)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise ConfigError(f"{source}: `{key}` must be {fields[key].description}.") from None
    if not (server.command or server.url):
        raise ConfigError(f"{source} does not say where the server is. {choice}")
    given, others = ("command", ("url", "headers")) if server.command else ("url", ("args", "env"))
    if misplaced := [key for key in others if getattr(server, key)]:
        raise ConfigError(f"{source} has both `{given}` and `{misplaced[0]}`. {choice}")
    return server


def _from_file(document: Mapping[str, Any], path: Path) -> Iterator[_Entry]:
    for section, values in document.items():
        if not isinstance(values, dict):
            yield _Entry(section, values, str(path))
            continue
        for key, value in values.items():
            yield _Entry(f"{section}.{key}", _resolve_relative_path(key, value, path.parent), str(path))


def _resolve_relative_path(key: str, value: object, folder: Path) -> object:
    """A relative path in the file means the same thing wherever Psyche is started."""
    if isinstance(value, str) and value and (key == "folder" or value.startswith(("./", "../"))):
        return str(folder / os.path.expanduser(value))  # noqa: PTH111 (Path raises on an unknown ~user)
    return value


def _from_environment(environment: Mapping[str, str]) -> Iterator[_Entry]:
    for name, value in environment.items():
        if name.startswith("PSYCHE_") and "__" in name and value:
            key = name.removeprefix("PSYCHE_").lower().replace("__", ".")
            yield _Entry(key, value, f"The environment variable {name}")


def _suggest(unknown: str) -> str:
    if unknown.lower().startswith("mcp"):
        return "An MCP server goes in config.toml, under [mcp_servers.NAME]."
    word = unknown.rpartition(".")[2].lower()
    misplaced = [key for key in REQUIREMENTS if word in key.split(".")]
    if len(misplaced) > 1 and "." not in unknown:
        misplaced = misplaced[:1]
    close = difflib.get_close_matches(unknown.lower(), misplaced or REQUIREMENTS, 1, 0 if misplaced else 0.7)
    if not close:
        return f"Remove it. The settings are {', '.join(REQUIREMENTS)}."
    section, key = close[0].split(".")
    return f"Did you mean `{close[0]}` (`{key}` under [{section}])?"
