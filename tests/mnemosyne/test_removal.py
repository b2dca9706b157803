"""Every way of deleting removes what was derived, and nothing that can stand without its source."""

import asyncio

import pytest

from psyche.mind.client import MindClient
from psyche.mnemosyne.facts.claim import REPEATED
from psyche.types.messages import Receipt
from tests.support.minds import files_holding, until
from tests.support.scripted import HANG
from tests.support.terminal import query

NEW_KIND = (
    "CREATE TABLE errands (id TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE, text TEXT)",
    "CREATE TABLE alarms (source_id TEXT REFERENCES records ON DELETE CASCADE, text TEXT)",
)
REMOVALS = {
    "forgotten": lambda rig, message_id: rig.mind.memory.forget([message_id]),
    "edited": lambda rig, message_id: rig.mind.memory.edit(message_id, "Hello."),
    "taken back": lambda rig, _: rig.mind.discard_last(rig.episode),
}


@pytest.mark.parametrize("removal", REMOVALS.values(), ids=REMOVALS)
async def test_a_new_kind_of_record_needs_only_its_foreign_keys_to_be_removed(rig, removal):
    for statement in NEW_KIND:
        rig.store.database.run(statement)
    await rig.say("The dentist is on Friday.")
    said = rig.messages[0].id
    rig.store.records.allow_citing(["errand"])
    rig.store.database.run("INSERT INTO errands VALUES ('errand', 'Dentist')")
    rig.store.database.run(
        "INSERT INTO alarms VALUES ('errand', 'Of the errand'), (?, 'Of the message')", said
    )
    rig.store.records.link("errand", [said])
    await removal(rig, said)
    assert query(rig.home, "SELECT text FROM errands UNION ALL SELECT text FROM alarms") == []


@pytest.mark.parametrize("removal", REMOVALS.values(), ids=REMOVALS)
async def test_every_way_removes_the_same_derived_things(rig, removal):
    await rig.say(
        "I am so happy, my sister Zenobia has come!! I moved to Zanzibar. I want to learn the zither."
    )
    await rig.mind.dream()
    tables = ("facts", "relations", "aliases", "mentions", "topics", "summaries", "dreams")

    def held():
        return [table for table in tables if query(rig.home, f"SELECT 1 FROM {table}")]

    assert held() == list(tables)
    await removal(rig, rig.messages[0].id)
    assert held() == []
    assert query(rig.home, "SELECT 1 FROM moods WHERE source_id NOT NULL") == []
    assert query(rig.home, "PRAGMA foreign_key_check") == []


async def test_a_discarded_message_stays_stored(rig):
    await rig.say("I keep bees.")
    await rig.mind.discard_last(rig.episode)
    assert query(rig.home, "SELECT content, status FROM messages") == [
        ("I keep bees.", "discarded"),
        ("Noted.", "discarded"),
    ]


@pytest.mark.parametrize("which", [0, 1], ids=["the first", "the second"])
async def test_a_confirmed_fact_stays_when_one_of_its_two_messages_is_forgotten(rig, which):
    words = ["Honestly", "Anyway"]
    await rig.tell(*(f"{word}, I live in Leeds." for word in words))
    fact = await rig.fact("Leeds")
    await rig.mind.beliefs.review(fact.id, agreed=True)
    exported = await rig.exported()
    assert [receipt.quote.split(",")[0] for receipt in fact.receipts] == words

    await rig.mind.memory.forget([fact.receipts[which].message_id])
    (path := rig.home.data.parent / "old.jsonl").write_text("\n".join(exported))
    await rig.import_file(path)

    kept = await rig.fact("Leeds")
    assert (kept.id, kept.belief.confirmed, kept.receipts) == (fact.id, True, (fact.receipts[1 - which],))
    assert [entity.name for entity in (await rig.mind.beliefs.report()).entities] == ["Leeds"]
    assert files_holding(rig.home, words[which]) == []


async def test_a_fact_that_was_worded_from_the_forgotten_message_is_worded_again_from_the_other(rig):
    await rig.tell("I live in Leeds.", "I moved to Oslo near Zanzibar Street.")
    await rig.say("My home is in Oslo.")
    fact = await rig.fact("Zanzibar")
    rig.store.facts.support(fact.id, Receipt(rig.messages[0].id, "My home is in Oslo."), REPEATED)
    await rig.mind.beliefs.review(fact.id, agreed=True)
    await rig.mind.memory.pin(fact.id, True)

    await rig.mind.memory.forget([fact.receipts[0].message_id])

    assert await rig.facts() == {"My home is in Oslo.": "current", "I live in Leeds.": "superseded"}
    kept = await rig.fact("Oslo")
    assert (kept.belief.confirmed, kept.pinned) == (True, True)
    assert files_holding(rig.home, "anzibar") == []


async def test_a_fact_goes_with_both_of_its_messages(rig):
    await rig.tell("I live in Leeds.", "Anyway, I live in Leeds.")
    await rig.mind.memory.forget([receipt.message_id for receipt in (await rig.fact("Leeds")).receipts])
    assert await rig.facts() == {}


async def test_the_keyword_index_of_a_large_store_keeps_no_forgotten_word(rig):
    texts = [f"Parcel {number * 7919} went out with ferry {number * 104_729}." for number in range(6000)]
    texts[1234] = "The code is qqzanzibar."
    await rig.live(texts, sleep=False)
    await rig.mind.memory.forget([(await rig.mind.memory.search("qqzanzibar", 1))[0].excerpt.memory.id])
    assert files_holding(rig.home, "zanzibar") == []


async def test_a_wipe_leaves_no_word_in_any_file_and_a_store_that_works(rig):
    await rig.live([f"Parcel {number} went to Zanzibar." for number in range(2000)], sleep=False)
    last_id = rig.store.vectors.last_id()
    await rig.mind.memory.wipe()
    assert (files_holding(rig.home, "anzibar"), await rig.exported()) == ([], [])
    await rig.new_episode()
    await rig.say("I keep bees.")
    assert (await rig.mind.memory.search("bees", 1))[0].excerpt.text == "I keep bees."
    assert rig.store.vectors.last_id() > last_id
    assert query(rig.home, "PRAGMA journal_mode") == [("wal",)]


async def test_an_old_export_does_not_bring_back_a_replaced_topic_that_quotes_a_forgotten_message(rig):
    await rig.say("My boss moved the deadline to zanzibar.")
    await rig.mind.dream()
    (path := rig.home.data.parent / "old.jsonl").write_text("\n".join(await rig.exported()))
    await rig.say("My sister thinks I should resign.")
    await rig.mind.dream()
    await rig.mind.memory.forget([rig.messages[0].id])
    await rig.import_file(path)
    assert files_holding(rig.home, "zanzibar") == []


@pytest.mark.parametrize("work", ["fact", "digest", "dream"])
async def test_nothing_is_kept_of_a_message_that_is_taken_back_while_the_model_works_on_it(rig, work):
    await rig.say("I live in Leeds near my sister.")
    scripts = {"fact": rig.backend.readings, "digest": rig.backend.digests, "dream": rig.backend.dreams}[work]
    scripts.append(["Leeds", gate := asyncio.Event()])
    dreaming = asyncio.create_task(MindClient(rig.shared).dream())
    await until(lambda: not scripts)
    await rig.mind.discard_last(rig.episode)
    gate.set()
    await dreaming
    for table in ("facts", "relations", "topics", "summaries", "dreams"):
        assert query(rig.home, f"SELECT * FROM {table}") == []


async def test_a_turn_survives_an_undo_in_another_window_that_removes_the_digest_it_opens_with(rig):
    await rig.say("My boss moved the deadline again.")
    await rig.mind.dream()
    first, measure = rig.episode, rig.backend.measure

    async def undo_then_measure(prompt):
        rig.backend.measure = measure
        await MindClient(rig.shared).discard_last(first)
        return await measure(prompt)

    await rig.new_episode()
    rig.backend.measure = undo_then_measure
    await rig.say("Hello")
    assert [message.content for message in rig.messages] == ["Hello", "Noted."]


async def test_an_undo_that_waits_for_a_reply_to_stop_spares_a_message_sent_meanwhile(rig):
    rig.backend.replies.append(["So", HANG])
    replying = asyncio.create_task(rig.say("One"))
    await rig.settle()
    undoing = asyncio.create_task(rig.mind.discard_last(rig.episode))
    await rig.settle()
    await rig.mind.send(rig.episode, "Two", "test")
    replying.cancel()
    await undoing
    assert [message.content for message in rig.messages] == ["Two"]


async def test_a_fact_that_is_worded_again_keeps_the_places_that_its_other_message_names(rig):
    await rig.tell("I moved to Oslo.", "I live in Oslo.")
    await rig.mind.memory.forget([(await rig.fact("Oslo")).receipts[0].message_id])
    assert await rig.facts() == {"I live in Oslo.": "current"}
    assert [entity.name for entity in (await rig.mind.beliefs.report()).entities] == ["Oslo"]
    assert files_holding(rig.home, "moved to") == []


async def test_an_old_export_does_not_bring_back_words_that_were_edited_out(rig):
    await rig.tell("I live in Leeds.")
    await rig.say("Zanzibar, I live in Leeds. Zanzibar, my sister called.")
    await rig.mind.dream()
    await rig.mind.memory.add("My sister is a vet.")
    (path := rig.home.data.parent / "old.jsonl").write_text("\n".join(await rig.exported()))
    await rig.mind.memory.edit(rig.messages[0].id, "Hello.")
    await rig.import_file(path)
    assert files_holding(rig.home, "Zanzibar") == []
