"""What benchmarks start from: a model, and lists of prompts."""

from pathlib import Path

from tests.support.commands import psyche

LIVES = Path(__file__).with_name("lives")


def pulled(model: str) -> str:
    """The path of its file."""
    done = psyche("models", "pull", model)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout.strip()


def prompts(name: str) -> list[str]:
    return Path(__file__).with_name("prompts").joinpath(f"{name}.txt").read_text().splitlines()
