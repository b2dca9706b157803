import asyncio

import pytest

from psyche.types.events import Notice, PartStarted
from psyche.types.messages import Attachment, MemoryFilter
from tests.support.minds import Rig, files_holding, until
from tests.support.scripted import HANG

CLAUSES = [
    f"Clause {n} concerns item{n} and binds both parties until notice is given in writing."
    for n in range(400)
]
CLAUSES[250] = "Clause 250 allows one tortoise, called quillon."
CLAUSES[30] = "Clause 30 sets the deposit at nine hundred."
LEASE = "\n\n".join(CLAUSES)


@pytest.fixture
async def rig(home):
    async with Rig(home, window=2048) as rig:
        yield rig


async def ask(rig, text, *, episode=None, attached=LEASE, pasted=()):
    files = [Attachment("lease.txt", attached)] if attached else []
    message_id = await rig.mind.send(episode or rig.episode, text, "test", files, pasted)
    return [event async for event in rig.mind.respond(message_id, rig.options)]


def notices(events):
    return " ".join(event.text for event in events if isinstance(event, Notice))


def last_turn(rig):
    return rig.backend.chat_prompts[-1].turns[-1].content


@pytest.mark.parametrize("how", ["attached", "pasted", "pasted with the question", "piped"])
async def test_a_question_gets_the_passages_that_bear_on_it(rig, how):
    question = "Can I keep a tortoise?"
    if how == "attached":
        events = await ask(rig, question)
    else:
        text = f"{LEASE}\n{question}"
        pasted = {"pasted": [LEASE], "pasted with the question": [text], "piped": []}[how]
        events = await ask(rig, text, attached=None, pasted=pasted)
    assert "allows one tortoise" in last_turn(rig)
    assert question in last_turn(rig)
    assert "closest to your question" in notices(events)
    message = rig.messages[0]
    assert LEASE in (message.attachments[0].text if how == "attached" else message.content)


async def test_the_best_passage_is_cited_first_and_the_rest_keep_their_order(rig):
    await ask(rig, "Can I keep a tortoise?")
    best, *rest = (excerpt.text for excerpt in rig.messages[0].recalled)
    assert "allows one tortoise" in best
    assert len(rest) > 1
    assert rest == sorted(rest, key=LEASE.index)


@pytest.mark.parametrize("private", [False, True])
async def test_a_later_question_finds_other_passages_and_the_prompt_only_grows(rig, private):
    episode = await rig.mind.open_private() if private else rig.episode
    await ask(rig, "Can I keep a tortoise?", episode=episode)
    first = rig.backend.chat_prompts[-1].turns
    await ask(rig, "And the deposit?", episode=episode, attached=None)
    assert rig.backend.chat_prompts[-1].turns[:2] == first
    assert "nine hundred" in last_turn(rig)
    assert bool(files_holding(rig.home, "quillon")) != private


async def test_a_request_about_the_whole_reads_every_word_in_parts(rig):
    rig.backend.ways_to_read.append("summary")
    rig.backend.part_notes.extend(f"Finding{n}." for n in range(10))
    events = await ask(rig, "Summarise this.")
    started = [event for event in events if isinstance(event, PartStarted)]
    assert [(event.number, event.total) for event in started] == [(n + 1, 4) for n in range(4)]
    read = "".join(
        prompt.turns[-1].content for prompt in rig.backend.generated if prompt.lane == "background"
    )
    assert all(read.count(f"item{n} ") == 1 for n in range(400) if n not in (30, 250))
    assert "Finding0.\n\nFinding1.\n\nFinding2.\n\nFinding3." in last_turn(rig)
    assert "read all of it in parts" in notices(events)


async def test_notes_that_are_still_too_long_are_worked_through_again(rig):
    rig.backend.ways_to_read.append("summary")
    rig.backend.part_notes.extend(["word " * 200] * 7)
    events = await ask(rig, "Summarise this.", attached=LEASE * 2)
    assert [event.total for event in events if isinstance(event, PartStarted)] == [7] * 7 + [1]
    assert "Nothing much." in last_turn(rig)


async def test_a_text_that_fits_is_shown_whole_and_is_no_document(rig):
    assert notices(await ask(rig, "Summarise this.", attached=LEASE[:3000])) == ""
    assert LEASE[:3000] in last_turn(rig)
    assert await rig.mind.memory.latest(MemoryFilter("document")) == []


async def test_stopping_part_way_keeps_the_text_and_the_conversation_goes_on(rig):
    rig.backend.ways_to_read.append("summary")
    rig.backend.part_notes.append([HANG])
    asking = asyncio.create_task(ask(rig, "Summarise this."))
    await until(lambda: len(rig.backend.generated) == 2)
    asking.cancel()
    await asyncio.wait([asking])
    await rig.say("Just the deposit?")
    assert "nine hundred" in last_turn(rig)


async def test_a_long_text_is_recalled_later_and_forgotten_with_its_message(rig):
    await ask(rig, "Can I keep a tortoise?")
    message = rig.messages[0]
    await rig.new_episode()
    await rig.say("what was the deposit?")
    (passage,) = [one.memory for one in rig.messages[0].recalled if "nine hundred" in one.text]
    assert (passage.kind, passage.place.path) == ("document", "lease.txt")
    assert (await rig.mind.memory.forget_candidates(passage.id))[0].id == message.id
    await rig.mind.memory.forget([message.id])
    assert files_holding(rig.home, "quillon") == []


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("pasted", [False, True])
async def test_a_later_request_about_the_whole_works_through_the_earlier_text(rig, private, pasted):
    episode = await rig.mind.open_private() if private else rig.episode
    question = "Can I keep a tortoise?"
    if pasted:
        await ask(rig, f"{LEASE}\n{question}", episode=episode, attached=None, pasted=[LEASE])
    else:
        await ask(rig, question, episode=episode)
    assert notices(await ask(rig, "Thanks.", episode=episode, attached=None)) == ""
    rig.backend.ways_to_read.append("summary")
    rig.backend.part_notes.extend(f"Finding{n}." for n in range(10))
    events = await ask(rig, "Now sum it all up.", episode=episode, attached=None)
    assert "Finding0.\n\nFinding1.\n\nFinding2.\n\nFinding3." in last_turn(rig)
    assert last_turn(rig).endswith("Now sum it all up.")
    assert "read all of it in parts" in notices(events)
    asked = [p.turns[-1].content for p in rig.backend.generated if "Earlier the user" in p.turns[0].content]
    name = "pasted text" if pasted else "lease.txt"
    assert asked[-1] == f'The long text: "{name}"\nThe new message: "Now sum it all up."'


@pytest.mark.parametrize("since", ["another file", "six exchanges", "a new episode"])
async def test_the_model_is_not_asked_about_a_text_that_the_talk_has_left(rig, since):
    await ask(rig, "Can I keep a tortoise?")
    if since == "another file":
        await ask(rig, "And this?", attached="A short letter.")
    elif since == "six exchanges":
        for _ in range(6):
            await rig.say("Thanks.")
    else:
        await rig.new_episode()
    rig.backend.ways_to_read.append("summary")
    assert notices(await ask(rig, "Sum it up.", attached=None)) == ""
    assert list(rig.backend.ways_to_read) == ["summary"]


async def test_main_points_made_for_a_later_request_are_forgotten_with_the_text(rig):
    await ask(rig, "Can I keep a tortoise?")
    rig.backend.ways_to_read.append("summary")
    rig.backend.part_notes.append("The tortoise is called quillon.")
    await ask(rig, "Now sum it all up.", attached=None)
    source, _, _, summary = rig.messages
    assert source.id in rig.store.records.sources(summary.id)
    await rig.mind.memory.forget([source.id])
    assert files_holding(rig.home, "quillon") == []
    assert "Now sum it all up." in [message.content for message in rig.messages]
