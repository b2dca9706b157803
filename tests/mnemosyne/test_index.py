"""The real embedder and the real Chroma."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager

import psutil
import pytest

from psyche.config import MemorySettings
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.index_worker.chroma import Chroma
from psyche.mnemosyne.search.index_worker.requests import Extent
from psyche.mnemosyne.search.index_worker.seal import Seal
from psyche.mnemosyne.search.recall import Recall
from tests.support.minds import until

EMBEDDER = MemorySettings().embedder
FACTS = [
    "My dog is a beagle called Waffles.",
    "I work night shifts as a nurse.",
    "The rent is due on the first.",
]
NO_SHARED_WORD = "What breed is my puppy?"


@asynccontextmanager
async def indexed(rig, embedder=EMBEDDER):
    index = Index(rig.store.vectors, embedder, rig.home.index, rig.bus, rig.home.log)
    try:
        await index.wait_until_current()
        yield index, Recall(rig.store, index, lambda: rig.now)
    finally:
        await index.close()


async def relevant(recall, query):
    return [hit.excerpt.text for hit in await recall.search(query, 3) if hit.relevant]


@pytest.fixture
async def told(rig):
    for fact in FACTS:
        await rig.say(fact)
    return rig


async def test_meaning_finds_what_keywords_cannot_and_survives_a_killed_worker(told):
    assert await told.mind.memory.search(NO_SHARED_WORD, 3) == []
    async with indexed(told) as (index, recall):
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]
        assert await relevant(recall, "Explain photosynthesis.") == await relevant(recall, "Thanks!") == []

        (worker,) = (p for p in psutil.Process().children() if "psyche.workers.child" in p.cmdline())
        worker.kill()
        await until(lambda: told.bus.status.index == "starting")
        assert await relevant(recall, "beagle") == [FACTS[0]]
        await index.wait_until_current()
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]


async def test_a_cached_embedder_makes_no_request_and_a_damaged_index_is_rebuilt(told, request):
    async with indexed(told):
        pass
    database = told.home.index / "chroma.sqlite3"
    database.write_bytes(b"\xff" * database.stat().st_size)  # The same size, so the seal still matches.
    hub = request.getfixturevalue("hub")
    async with indexed(told) as (_, recall):
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]
    assert hub.requests == []
    assert not any(b"beagle" in file.read_bytes() for file in told.home.index.rglob("*") if file.is_file())


async def test_without_an_embedder_keywords_serve_and_the_user_is_told(told, hub):
    async with indexed(told, "nobody/nothing") as (_, recall):
        assert await relevant(recall, "beagle") == [FACTS[0]]
        await until(lambda: told.notices)
    assert told.bus.status.index == "broken"
    assert "keyword only" in told.notices[0]
    assert "memory.embedder" in told.notices[0]


@pytest.mark.parametrize(
    ("mishap", "trusted"),
    [
        (lambda folder: None, True),
        (lambda folder: Seal(folder, "one").remove(), False),
        (lambda folder: (folder / "chroma.sqlite3").write_bytes(b""), False),
        (lambda folder: shutil.rmtree(next(path for path in folder.iterdir() if path.is_dir())), False),
        (lambda folder: Seal(folder, "another").write(Extent(4, 1)), False),
    ],
    ids=["none", "killed in a write", "truncated", "half deleted", "another embedder"],
)
def test_only_a_folder_that_matches_its_seal_is_trusted(home, mishap, trusted):
    Chroma(home.index, "one", empty=False).add({4: b"\0\0\x80?" * 3})
    mishap(home.index)
    assert Chroma(home.index, "one", empty=False).extent == (Extent(4, 1) if trusted else Extent())


async def test_chatter_does_not_hide_a_plain_fact(rig):
    for text in (
        "Thanks! Got any tips?",
        "Great chatting with you! What do you think?",
        "I drive an old Volvo.",
    ):
        await rig.new_episode()
        await rig.say(text)
    async with indexed(rig) as (_, recall):
        assert await relevant(recall, "What car do I have?") == ["I drive an old Volvo."]


async def test_another_script_is_found_by_meaning_only_by_an_embedder_that_reads_it(rig):
    said = ["יש לי כלב קטן וחמוד", "我在医院当护士。", "Je joue du violoncelle."]
    for text in said:
        await rig.new_episode()
        await rig.say(text)
    async with indexed(rig) as (_, recall):
        assert await relevant(recall, "איפה אני עובד?") == []
    async with indexed(rig, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2") as (_, recall):
        for query, text in zip(
            ["我有宠物狗吗？", "האם אני עובדת בבית חולים?", "Do I play the cello?"], said, strict=True
        ):
            assert await relevant(recall, query) == [text]
        assert await relevant(recall, "מהי בירת מונגוליה?") == []


async def test_an_embedder_of_another_dimension_indexes_everything_again(told, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    SentenceTransformer(modules=[BoW(["beagle", "nurse", "rent"])], device="cpu").save(str(tmp_path / "bow"))
    before = await told.exported()
    for embedder, size in ((EMBEDDER, 384), (str(tmp_path / "bow"), 3)):
        async with indexed(told, embedder) as (index, recall):
            nearest = await index.nearest("nurse", 1)
            assert len(nearest.vector) == 4 * size
            assert told.store.passages.get(nearest.passage_ids)[0].text == FACTS[1]
            assert await relevant(recall, "nurse") == [FACTS[1]]
    assert await told.exported() == before


@pytest.mark.parametrize(
    "damage", [lambda file: os.truncate(file, 100), os.unlink], ids=["truncated", "deleted"]
)
async def test_chromas_files_are_rebuilt(told, damage):
    async with indexed(told):
        pass
    for file in told.home.index.rglob("*"):
        if file.is_file() and file.name != "seal.json":
            damage(file)
    async with indexed(told) as (_, recall):
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]


async def test_small_talk_in_unlisted_words_recalls_nothing_unless_it_asks_something(rig):
    for text in ("It was a joy chatting with you.", "My sister lives in Oslo."):
        await rig.new_episode()
        await rig.say(text)
    async with indexed(rig) as (_, recall):
        assert await relevant(recall, "Been a joy chatting, take care!") == []
        assert "My sister lives in Oslo." in await relevant(recall, "Hi, thanks! Where does my sister live?")


async def test_meaning_still_finds_while_chroma_is_filled_again_by_the_same_worker(told):
    async with indexed(told) as (index, recall):
        workers, folder = psutil.Process().children(), told.home.index
        (vector,) = told.store.vectors.get(EMBEDDER, [told.store.vectors.last_id() - 1]).values()
        assert any(vector in file.read_bytes() for file in folder.rglob("*") if file.is_file())
        told.store.records.delete([told.messages[-2].id])
        told.bus.set_activity("replying")  # Chroma is not written to until the model is idle.
        await index.discard()
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]
        assert (Seal(folder, EMBEDDER).read(), psutil.Process().children()) == (Extent(), workers)
        told.bus.set_activity("ready")
        await until(lambda: told.bus.status.index == "ready")
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]
    assert not any(vector in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    # Chroma has made room in these for vectors to come. macOS fills memory with the last two bytes.
    for name in ("data_level0.bin", "length.bin"):
        (file,) = folder.rglob(name)
        assert set(file.read_bytes()) <= {0, 0x55, 0xAA}


async def test_a_reply_that_was_taken_back_causes_no_rebuild(told):
    async with indexed(told):
        built = sorted(told.home.index.iterdir())  # Chroma gives each new index a random name.
    await told.mind.discard_last(told.episode)
    await told.say("Something else.")
    async with indexed(told) as (_, recall):
        assert sorted(told.home.index.iterdir()) == built
        assert await relevant(recall, "When is the rent due?") == []


async def test_stored_vectors_are_not_read_before_the_embedder_has_loaded(told):
    async with indexed(told) as (_, recall):
        assert recall.similarity.intents([1])
    loading = Index(told.store.vectors, EMBEDDER, told.home.index, told.bus, told.home.log)
    assert Recall(told.store, loading, lambda: told.now).similarity.intents([1]) == {}


async def test_an_index_that_is_wanted_while_it_is_discarded_opens_only_afterwards(told, monkeypatch):
    async with indexed(told) as (index, recall):
        status_at_deletion, delete_files = [], index._delete_files
        monkeypatch.setattr(
            index, "_delete_files", lambda: (status_at_deletion.append(told.bus.status.index), delete_files())
        )
        discarding = asyncio.create_task(index.discard())
        while not discarding.done():
            index.start()
            await asyncio.sleep(0)
        assert status_at_deletion == ["ready"]  # Opening would have made it "starting".
        await index.wait_until_current()
        assert await relevant(recall, NO_SHARED_WORD) == [FACTS[0]]
