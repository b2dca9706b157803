import asyncio
import json
import os
import random
import socket
from contextlib import aclosing
from types import SimpleNamespace

import psutil
import pytest

from psyche.elpis.llama import build, native
from psyche.elpis.models.gpu import Gpu
from psyche.elpis.models.model_store import ModelStore
from psyche.types.errors import ConfigError, DownloadError, ModelError
from tests.support.socks import socks_proxy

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


async def stop_halfway(model_store, hub):
    hub.second_half.clear()
    async with asyncio.timeout(60), aclosing(model_store.pull(NAME)) as steps:
        while not (await anext(steps)).done:
            pass
        with pytest.raises(DownloadError, match="Another Psyche"):
            await pull(model_store)
    hub.second_half.set()


async def test_a_stopped_download_resumes_and_a_second_is_refused_meanwhile(model_store, hub, tmp_path):
    data = hub.files["small.gguf"] = random.Random(0).randbytes(50_000_000)
    await stop_halfway(model_store, hub)
    assert model_store.downloadable(NAME)
    await pull(model_store)
    assert hub.resumed_from[0] > 0
    assert model_store.require(NAME).read_bytes() == data
    assert not (tmp_path / "downloads" / "partial").exists()


async def test_a_file_that_was_replaced_meanwhile_is_not_joined_to_the_old_one(model_store, hub):
    hub.files["small.gguf"] = bytes(50_000_000)
    await stop_halfway(model_store, hub)
    data = hub.files["small.gguf"] = b"new" * 10_000_000
    await pull(model_store)
    assert model_store.require(NAME).read_bytes() == data


async def test_a_damaged_download_is_not_kept(model_store, hub):
    hub.files["small.gguf"], hub.corrupts = b"weights", True
    with pytest.raises(DownloadError, match="arrived damaged"):
        await pull(model_store)
    hub.corrupts = False
    await pull(model_store)
    assert model_store.require(NAME).read_bytes() == b"weights"


async def test_a_file_too_large_for_the_disk_is_refused_before_it_starts(model_store, hub):
    hub.files["small.gguf"], hub.stated_size = b"weights", 10**16
    with pytest.raises(DownloadError, match=r"needs .* of disk.*model\.folder"):
        await pull(model_store)
    assert len(hub.requests) == 1


async def test_every_part_of_a_split_model_is_fetched_whichever_is_named(model_store, hub):
    hub.files = {f"big-0000{n}-of-00003.gguf": b"part %d" % n for n in (1, 2, 3)}
    name = "hf:someone/models/Q4/big-00002-of-00003.gguf"
    await pull(model_store, name)
    first = model_store.require(name)
    assert {path.name: path.read_bytes() for path in first.parent.iterdir()} == hub.files
    assert first.name == "big-00001-of-00003.gguf"
    assert [(c.label, c.size) for c in await model_store.choices() if "big" in c.label] == [("big", 18)]
    first.with_name("big-00003-of-00003.gguf").unlink()
    with pytest.raises(ModelError, match=r"00003-of-00003\.gguf is missing"):
        model_store.require(str(first))


@pytest.fixture
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


async def test_a_download_goes_through_a_socks_proxy(model_store, hub, monkeypatch, no_proxies):
    hub.files["small.gguf"] = b"weights"
    with socks_proxy(hub.server_port) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("HF_ENDPOINT", f"http://localhost:{hub.server_port}")
        await pull(model_store)
    assert set(proxy.hosts) == {"localhost"}
    assert model_store.require(NAME).read_bytes() == b"weights"


async def test_a_proxy_of_an_unknown_kind_is_named_with_the_fix(model_store, hub, monkeypatch, no_proxies):
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{hub.server_port}")
    with pytest.raises(ConfigError, match=r"ALL_PROXY begins with socks://.*socks5://"):
        await pull(model_store)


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


async def test_files_that_other_programs_hold_are_offered_by_their_names(model_store, tmp_path, monkeypatch):
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:abc"}]
    files = {
        "ollama/manifests/registry/library/qwen3.5/4b": json.dumps({"layers": layers}),
        "ollama/manifests/registry/library/broken/latest": "{",
        "ollama/blobs/sha256-abc": "weights",
        "user/.lmstudio/models/maker/repo/studio.gguf": "weights",
        "user/.lmstudio/models/maker/repo/mmproj-studio.gguf": "a projector",
        "cache/models--a--b/snapshots/123/cached.gguf": "weights",
        "cache/models--a--b/snapshots/123/half-00001-of-00002.gguf": "one part of two",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for variable, folder in {"OLLAMA_MODELS": "ollama", "HOME": "user", "HF_HUB_CACHE": "cache"}.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    found = [choice for choice in await model_store.choices() if choice.note.startswith("a file from")]
    assert {choice.label: choice.note for choice in found} == {
        "qwen3.5:4b": "a file from Ollama",
        "studio": "a file from LM Studio",
        "cached": "a file from Hugging Face's cache",
    }
    assert {model_store.require(choice.name).read_text() for choice in found} == {"weights"}


async def test_a_large_card_that_this_build_cannot_use_is_not_counted_on(home, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "find_gpu", lambda: Gpu("RTX 4090", "nvidia", 24 * 2**30))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * 2**30))
    if native.describe_build().cards:
        pytest.skip("needs a build for the CPU")
    choices = await ModelStore(tmp_path, home.log, lambda: build.usable_vram(home.log)).choices()
    assert [choice.name for choice in choices if choice.recommended] == ["qwen3.5-4b"]
