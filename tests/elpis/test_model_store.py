import asyncio
import socket
from contextlib import aclosing

import pytest

from psyche.elpis.models.model_store import ModelStore
from psyche.types.errors import DownloadError, ModelError

NAME = "hf:someone/models/small.gguf"


@pytest.fixture
def model_store(tmp_path, home):
    return ModelStore(tmp_path / "downloads", home.log)


async def pull(model_store, name=NAME):
    return [step async for step in model_store.pull(name)]


async def test_a_download_shows_progress_and_happens_once(model_store, hub):
    data = hub.files["small.gguf"] = bytes(range(256)) * 100_000
    done = [step.done for step in await pull(model_store) if step.total == len(data)]
    assert len(done) > 1
    assert done == sorted(done)
    assert done[-1] == len(data)
    assert model_store.require(NAME).read_bytes() == data
    hub.requests.clear()
    assert await pull(model_store) == hub.requests == []


@pytest.mark.parametrize(("status", "cause"), [(404, "no such file"), (403, "403 Forbidden")])
async def test_a_refused_download_names_the_cause(model_store, hub, status, cause):
    hub.refusal = status
    with pytest.raises(DownloadError, match=cause):
        await pull(model_store)
    assert model_store.downloadable(NAME)


async def test_an_unreachable_hub_is_named(model_store, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(DownloadError, match="could not be reached"):
            await pull(model_store)


async def test_a_cancelled_download_leaves_nothing_and_a_second_is_refused_meanwhile(
    model_store, hub, tmp_path
):
    hub.files["small.gguf"] = bytes(30_000_000)
    hub.second_half.clear()
    async with asyncio.timeout(60), aclosing(model_store.pull(NAME)) as steps:
        while not (await anext(steps)).done:
            pass
        with pytest.raises(DownloadError, match="Another Psyche"):
            await pull(model_store)
    assert sum(file.stat().st_size for file in (tmp_path / "downloads").rglob("*") if file.is_file()) < 100


@pytest.mark.parametrize(
    "name", ["gpt-9", "hf:a/b/../../c.gguf", "hf:a/b", "~nobody-here/x.gguf", "x" * 5000]
)
async def test_a_bad_name_lists_what_would_work(model_store, name):
    with pytest.raises(ModelError, match=r"qwen3\.5-4b"):
        await pull(model_store, name)


async def test_files_in_the_models_folder_are_offered_beside_the_catalogue(model_store, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "mine.gguf").touch()
    (tmp_path / "models" / "Qwen3.5-9B-Q4_K_M.gguf").touch()
    choices = {choice.label: choice for choice in await model_store.choices()}
    assert (
        model_store.find(choices["mine"].name)
        == model_store.find("mine.gguf")
        == tmp_path / "models" / "mine.gguf"
    )
    assert choices["qwen3.5-9b"].installed
    assert "Qwen3.5-9B-Q4_K_M" not in choices
    assert "only for trying things out" in choices["tiny"].note
    assert sum(choice.recommended for choice in choices.values()) == 1
