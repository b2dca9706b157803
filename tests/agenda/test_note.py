"""What the model is told of the agenda."""

from tests.support.agenda import note_for


async def test_today_is_told_once_and_again_when_a_message_touches_it(rig):
    await rig.say("I have my driving test tomorrow at ten.")
    rig.pass_time(hours=22)
    line = 'On the user\'s agenda today, Sunday 15 Mar, at 10 am: "I have my driving test"'
    assert line in await note_for(rig, "morning")
    assert line not in await note_for(rig, "I slept well", new=False)
    assert line in await note_for(rig, "What do I have on today?", new=False)


async def test_a_question_about_tomorrow_gets_no_old_tomorrow(rig):
    await rig.say("I planned the accounts meeting for tomorrow.")
    await rig.say("The plumber is coming on Wednesday.")
    rig.pass_time(days=3)
    note = await note_for(rig, "What have I got planned for tomorrow?")
    assert 'tomorrow, Wednesday 18 Mar: "The plumber is coming"' in note
    assert "accounts" not in note


async def test_a_question_about_today_does_not_get_an_earlier_days_answer(rig):
    rig.backend.replies.append("You have planned nothing but the ferns.")
    await rig.say("Hello")
    rig.pass_time(days=3)
    assert "ferns" not in await note_for(rig, "What have I got planned for today?")


async def test_a_day_or_a_week_that_is_asked_about_brings_its_events(rig):
    await rig.say("dentist on the 18th at 3pm")
    await rig.say("we fly to Lisbon on 3 May")
    for question in ("can I book Wednesday at 3?", "whats coming up?", "what's on next week?"):
        note = await note_for(rig, question)
        assert 'Wednesday 18 Mar, at 3 pm: "dentist"' in note
        assert "Lisbon" not in note


async def test_a_recalled_tomorrow_says_which_day_it_meant(rig):
    await rig.say("My zither recital is tomorrow.")
    rig.pass_time(days=40)
    assert '"tomorrow" meant Sunday 15 Mar 2026.' in await note_for(rig, "When was my zither recital?")


async def test_an_earlier_note_reads_the_same_after_its_event_has_moved(rig):
    await rig.say("my interview is on thursday at 10")
    before = rig.backend.chat_prompts[-1].turns
    assert 'You have just moved "my interview"' in await note_for(rig, "actually it's at 2pm", new=False)
    assert rig.backend.chat_prompts[-1].turns[: len(before)] == before


async def test_a_persona_that_keeps_to_its_own_memories_is_not_told_of_others_events(rig, home):
    await rig.say("my interview is tomorrow")
    home.personas.mkdir(exist_ok=True)
    (home.personas / "owl.toml").write_text('name = "Owl"\nvoice = "Dry."\nown_memories_only = true\n')
    rig.episode = await rig.mind.open_episode(persona="owl")
    assert "interview" not in await note_for(rig, "what's coming up?", new=False)
