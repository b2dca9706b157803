import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from psyche.home import Home
from tests.support import random_model
from tests.support.hub import serving
from tests.support.minds import Rig
from tests.support.server import running
from tests.support.serving import Site

# An example may use what an earlier one left in a fixture, as a later request does on a real server.
_SHARED = {"database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=200, **_SHARED)
settings.register_profile("long", deadline=5000, max_examples=2000, **_SHARED)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("PSYCHE_")]:
    del os.environ[name]


def pytest_itemcollected(item):
    if "tiny" in item.fixturenames:
        item.add_marker("real_model")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach a real home, the models that its user has downloaded, or their servers."""
    monkeypatch.setenv("PSYCHE_MODEL__LOCAL_SERVERS", " ")  # An empty variable would be ignored.
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    monkeypatch.setenv("PSYCHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PSYCHE_MODEL__FOLDER", str(tmp_path / "downloads"))
    monkeypatch.chdir(tmp_path)
    home = Home.locate()
    home.create()
    return home


@pytest.fixture
def zone():
    """Starts in London. Call it with a zone's name to travel."""
    with pytest.MonkeyPatch.context() as patch:

        def move_to(name):
            patch.setenv("TZ", name)
            time.tzset()

        move_to("Europe/London")
        yield move_to
    time.tzset()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The real `tiny`, converted afresh. Its weights stay in the Hugging Face cache between runs."""
    folder = tmp_path_factory.mktemp("tiny")
    environment = os.environ | {"PSYCHE_HOME": str(folder / "home"), "PSYCHE_MODEL__FOLDER": str(folder)}
    command = [sys.executable, "-m", "psyche", "models", "pull", "tiny"]
    pulled = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert pulled.returncode == 0, pulled.stderr
    return Path(pulled.stdout.strip())


@pytest.fixture(scope="session")
def hybrid(tmp_path_factory):
    return random_model.write(tmp_path_factory.mktemp("hybrid") / "hybrid.gguf", "qwen35")


@pytest.fixture
async def rig(home):
    async with Rig(home) as rig:
        yield rig


@pytest.fixture
def hub(monkeypatch):
    with serving(monkeypatch) as hub:
        yield hub


@pytest.fixture
def server():
    with running() as server:
        yield server


@pytest.fixture
async def site(rig):
    async with Site(rig) as site:
        yield site
