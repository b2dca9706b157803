from tests.support.minds import Rig, files_holding


async def typed(rig, text):
    for length in range(1, len(text) + 1):
        await rig.mind.draft(rig.episode, text[:length], rig.options)
        await rig.settle()
    assert rig.notices == []


async def test_a_draft_is_read_ahead_with_its_note_and_leaves_no_trace(rig):
    await rig.tell("I keep bees.")
    await rig.attend()
    before, text = await rig.exported(), "So happy!! Do I keep bees in zanzibar"
    await typed(rig, text)
    assert (await rig.exported(), files_holding(rig.home, "zanzibar")) == (before, [])
    ahead = rig.backend.warmed[-1]
    await rig.say(text)
    asked = rig.backend.generated[-1]
    assert (ahead.is_draft, ahead.turns[:-1]) == (True, asked.turns[:-1])
    assert ahead.turns[-1].content + " zanzibar" == asked.turns[-1].content
    assert all(part in ahead.turns[-1].content for part in ("I keep bees.", "You feel"))


async def test_a_draft_never_goes_to_a_server(home):
    async with Rig(home, model={"name": "scripted", "url": "http://localhost:1/v1"}) as rig:
        await rig.attend()
        await typed(rig, "Unsent words")
        assert [prompt.is_draft for prompt in rig.backend.warmed] == [False]


async def test_the_prompt_that_is_saved_has_no_draft_and_nothing_private_and_forgetting_erases_it(home):
    async with Rig(home) as rig:
        await rig.attend()
        await rig.say("Kept words")
        await typed(rig, "Unsent words ")
        rig.episode = await rig.mind.open_private()
        await rig.say("Private words")
    assert [word for word in ("Kept", "Unsent", "Private") if word in str(rig.backend.saved)] == ["Kept"]
    async with Rig(home) as rig:
        rig.backend.saved = "from before"
        await rig.say("More")
        await rig.mind.memory.forget([rig.messages[0].id])
        assert rig.backend.saved is None
    assert ("More" in str(rig.backend.saved), "Kept" in str(rig.backend.saved)) == (True, False)
