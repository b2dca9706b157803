"""The virtual environment that is being filled."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr)


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "install.log"

    @property
    def packages(self) -> Path:
        return next(self.folder.glob("lib/python*/site-packages"))

    def has(self, module: str) -> bool:
        return self.python("-c", f"import importlib.util; assert importlib.util.find_spec({module!r})")

    def install(self, *arguments: str, variables: Mapping[str, str] = {}) -> bool:
        return self.python("-m", "pip", "install", *arguments, variables=variables)

    def python(self, *arguments: str, variables: Mapping[str, str] = {}) -> bool:
        """Runs the environment's Python into the log, with a clock on the terminal. True if it succeeded."""
        command, began = [str(self.folder / "bin" / "python"), *arguments], time.monotonic()
        if not Path(command[0]).exists():
            return False
        with (
            self.log.open("a") as log,
            subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **variables}) as process,
        ):
            while process.poll() is None:
                if sys.stderr.isatty():
                    minutes, seconds = divmod(int(time.monotonic() - began), 60)
                    print(f"    {minutes}:{seconds:02}", end="\r", file=sys.stderr)
                time.sleep(0.1)
        return process.returncode == 0

    def give_up(self) -> NoReturn:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])
        sys.exit(f"{tail}\n\nThat step failed. The whole log is in {self.log}. Run make again to go on.")
