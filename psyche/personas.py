"""Personas: who Psyche speaks as."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from psyche.config import read_small_file
from psyche.types.errors import ConfigError
from psyche.types.feelings import Mood
from psyche.types.messages import MemoryFilter

_BUILT_IN = Path(str(files(__package__))) / "builtin_personas"
_KEY = re.compile(r"\w[\w -]{0,39}")
_FORMAT_ADVICE = (
    "A persona has a `name` of up to 40 characters and a `voice` of up to 1,000. It may have "
    "`own_memories_only` (true or false), and a [temperament] with `valence` and `arousal` from -0.8 to 0.8."
)


@dataclass(frozen=True)
class Persona:
    key: str
    """The name of the persona's file, in lower case and without `.toml`. Memories record this key."""
    name: str
    voice: str
    temperament: Mood | None
    own_memories_only: bool

    @property
    def limit(self) -> str | None:
        """The persona's key if it may recall only its own memories, and otherwise None."""
        return self.key if self.own_memories_only else None

    @property
    def recalls(self) -> MemoryFilter:
        return MemoryFilter(persona=self.limit)


class _StrictTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, str_strip_whitespace=True)


class _Temperament(_StrictTable):
    valence: float = Field(default=0, ge=-0.8, le=0.8)
    arousal: float = Field(default=0, ge=-0.8, le=0.8)


class _PersonaFile(_StrictTable):
    name: str = Field(min_length=1, max_length=40)
    voice: str = Field(min_length=1, max_length=1000)
    temperament: _Temperament | None = None
    own_memories_only: bool = False


@dataclass(frozen=True)
class PersonaFiles:
    folder: Path
    """The user's folder of personas. A file there takes the place of a built-in one of the same name."""

    def choices(self) -> list[str]:
        return sorted(self._paths())

    def get(self, key: str) -> Persona:
        key = key.strip().lower()
        if not (path := self._paths().get(key)):
            raise ConfigError(
                f"There is no persona {key!r:.50}. Choose one of {', '.join(self.choices())}, "
                f"or add a file to {self.folder}."
            )
        try:
            file = _PersonaFile.model_validate(tomllib.loads(read_small_file(path)))
        except ValidationError as error:
            first = error.errors()[0]
            raise ConfigError(
                f"{path}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}. {_FORMAT_ADVICE}"
            ) from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{path} is not valid TOML: {error}. {_FORMAT_ADVICE}") from None
        mood = Mood(file.temperament.valence, file.temperament.arousal) if file.temperament else None
        return Persona(key, file.name, file.voice, mood, file.own_memories_only)

    def _paths(self) -> dict[str, Path]:
        paths = (
            path for folder in (_BUILT_IN, self.folder) for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))
        )
        return {path.stem.lower(): path for path in paths if _KEY.fullmatch(path.stem)}
