"""llama-server and Ollama themselves, running `tiny`."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.models.found_files import held_by_other_programs, label
from psyche.types.calls import Options
from psyche.types.errors import ModelError
from tests.support.minds import until
from tests.support.remote import connected, free_port

SCHEMAS = builtin_toolbox().schemas


def program(name):
    folders = [*map(str, Path(sys.prefix).glob("servers/*/bin")), os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not found and not os.environ.get("CI"):
        pytest.skip(f"needs {name}, or micromamba for `make test` to install it")
    assert found, f"{name} was not installed"
    return found


@contextmanager
def serving(command, health_url, environment=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), env=environment, **quiet) as process:
        try:
            while not answers(health_url):
                assert process.poll() is None
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).status_code == 200


@pytest.fixture(scope="module")
def llama_server(tiny):
    port = free_port()
    options = ["-m", tiny, "--host", "127.0.0.1", "--port", port, "-c", 2048, "-np", 1, "--api-key", "key"]
    with serving([program("llama-server"), *options], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture(scope="module")
def ollama_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ollama")


@pytest.fixture(scope="module")
def ollama(tiny, ollama_folder):
    """Ollama at its defaults, but for its address, its folder and its cloud, which is off."""
    address = f"127.0.0.1:{free_port()}"
    own = {"HOME": str(ollama_folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    environment = {"PATH": os.environ["PATH"], **own}
    with serving([program("ollama"), "serve"], f"http://{address}/api/version", environment):
        (ollama_folder / "Modelfile").write_text(f"FROM {tiny}\nPARAMETER top_p 0.5\n")
        create = [program("ollama"), "create", "tiny"]
        subprocess.run(create, cwd=ollama_folder, env=environment, check=True, capture_output=True)
        yield f"http://{address}/v1"


async def test_a_real_llama_server_chats_stops_and_dreams(home, llama_server):
    async with connected(home, llama_server, api_key="key", temperature=0, max_reply_tokens=300) as rig:
        rig.options = Options(tools=SCHEMAS)
        story = asyncio.create_task(rig.say("Write a long story about a dragon."))
        await until(lambda: rig.bus.status.activity == "replying" or story.done())
        assert story.cancel()
        usage = (await rig.say("What is the capital of France?"))[-1].usage
        assert "Paris" in rig.messages[-1].content
        assert 0 < usage.cached_tokens < usage.prompt_tokens
        assert (await rig.mind.dream()).text.startswith("I dream")


async def test_a_real_llama_server_refuses_a_key_and_an_overflow(home, llama_server):
    async with connected(home, llama_server, api_key="wrong") as rig:
        with pytest.raises(ModelError, match="refused the key"):
            await rig.say("Hi")
    async with connected(home, llama_server, api_key="key") as rig:
        await rig.new_episode()
        with pytest.raises(ModelError, match="overflows its window of 2048"):
            await rig.say("7 " * 1500)  # Two tokens each, which the first estimate is far below.


async def test_a_real_ollama_states_its_window_and_chats_with_tools_on(home, ollama):
    async with connected(home, ollama, name="tiny", temperature=0, max_reply_tokens=30) as rig:
        rig.options = Options(tools=SCHEMAS)
        await rig.say("What is the capital of France?")
        assert "Paris" in rig.messages[-1].content
        assert (await rig.backend.load()).window == 4096
        assert [notice for notice in rig.notices if "OLLAMA_CONTEXT_LENGTH" in notice] == rig.notices != []


async def test_a_history_longer_than_ollamas_window_is_not_left_to_it_to_cut(home, ollama):
    async with connected(home, ollama, name="tiny", max_reply_tokens=8) as rig:
        read, sent, generate = [], [], rig.backend.generate
        rig.backend.generate = lambda prompt, sampling: sent.append(prompt) or generate(prompt, sampling)
        walks = [" ".join(f"On walk {n} of day {day} I saw a heron." for n in range(25)) for day in range(20)]
        for day, text in enumerate(walks):
            if day in (0, 1, 19):
                read.append((await rig.say(text))[-1].usage.prompt_tokens)
            else:  # Ollama is slow to read, so the days between go unanswered.
                await rig.mind.send(rig.episode, text, "test")
        assert (read[1] - read[0]) * len(walks) > 6700
        # A prompt that Ollama had cut would have fewer tokens for its length than the first two.
        lengths = [sum(len(turn.content) for turn in prompt.turns) for prompt in sent]
        per_character = (read[1] - read[0]) / (lengths[1] - lengths[0])
        whole = [read[0] + (length - lengths[0]) * per_character for length in lengths]
        assert read == pytest.approx(whole, rel=0.05)
        assert not any("dropped" in notice for notice in rig.notices)


def test_a_model_that_a_real_ollama_holds_is_found(ollama, ollama_folder, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", str(ollama_folder / ".ollama/models"))
    (path,) = (path for holder, path in held_by_other_programs() if holder == "Ollama")
    assert (label(str(path)), path.read_bytes()[:4]) == ("tiny:latest", b"GGUF")
