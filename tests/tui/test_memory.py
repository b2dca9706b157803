from psyche.types.messages import EVERYTHING
from tests.support.minds import files_holding, until
from tests.support.scripted import HANG


async def test_the_browser_searches_explains_pins_filters_and_edits(rig, launch):
    await rig.say("My [b]cat is called Biscuit.")
    await rig.say("I drive a Volvo.")
    async with launch(rig) as screen:
        await screen.send("/memory")
        await screen.shows("Memory: newest first")
        await screen.press(*"biscuit")
        await screen.shows("keywords +")
        assert "Said by you · 1" in screen.text
        await screen.press("down", "p")
        await screen.shows("★ My [b]cat")
        await screen.press("e")
        await screen.shows("Edit this memory")
        await screen.press(*["backspace"] * 8, *"Tom", "enter")
        await screen.shows("Nothing is remembered that fits")
        await screen.press("slash", "ctrl+u")
        await screen.shows("Memory: newest first")
        await screen.press("tab", "tab", "tab", "enter", "down", "enter")
        await until(lambda: "you       I drive" not in screen.text)
        await screen.shows("★ My [b]cat is called Tom")
        await screen.press("escape")
        await until(lambda: screen.app.screen is screen.chat)
        assert "Biscuit" not in screen.text


async def test_a_badge_opens_what_was_recalled_and_from_there_its_episode(rig, launch):
    await rig.say("My cat is called Biscuit.")
    first = rig.episode
    await rig.new_episode()
    await rig.say("What is my cat called?")
    async with launch(rig) as screen:
        await screen.shows("↺")
        await screen.pilot.click("RecallBadge")
        await screen.shows("Memory: recalled for that reply")
        await screen.press("escape", "ctrl+t")
        await screen.shows("in “My cat is called")
        await screen.press("o")
        await until(lambda: screen.chat.session.episode_id == first)


async def test_forget_asks_stops_the_reply_and_clears_the_screen_and_the_history(rig, launch):
    rig.backend.replies.append(["So it is zanzibar", HANG])
    async with launch(rig) as screen:
        await screen.send("/remember the safe opens with\nzanzibar")
        await screen.shows("★ Remembered")
        await screen.send("The code is zanzibar")
        await screen.shows("So it is zanzibar")
        await screen.send("/forget Zanzibar")
        await screen.shows("y forgets 3 of 3")
        await screen.press("escape")
        assert files_holding(rig.home, "zanzibar")
        await screen.send("/forget zanzibar")
        await screen.shows("y forgets 3 of 3")
        await screen.press("y")
        await screen.shows("Forgotten")
        await screen.press("ctrl+z", "up")
        assert "anzibar" not in screen.text
        assert files_holding(rig.home, "zanzibar") == []


async def test_what_is_unticked_is_kept(rig, launch):
    await rig.say("The code is zanzibar")
    async with launch(rig) as screen:
        await screen.send("/memory zanzibar")
        await screen.shows("keywords +")
        await screen.press("enter", "f")
        await screen.shows("y forgets 2 of 2")
        await screen.press("down", "space", "y")
        await screen.shows("Nothing is remembered that fits")
    assert [memory.text for memory in await rig.mind.memory.latest(EVERYTHING)] == ["Noted."]


async def test_private_is_marked_stays_on_through_new_and_leaves_nothing_behind(rig, launch):
    await rig.say("Hello")
    before = await rig.exported()
    async with launch(rig) as screen:
        for text in ("/private", "/new", "zanzibar"):
            await screen.send(text)
        await screen.shows("Noted.")
        assert "private" in screen.text.splitlines()[-1]
        await screen.send("/private")
        await screen.shows("Hello")
        await screen.press("ctrl+z", "up", "up")
        assert screen.chat.message_box.text == "Hello"
        assert "No longer private" in screen.text
        assert "private" not in screen.text.splitlines()[-1]
    assert await rig.exported() == before


async def test_a_full_disk_is_reported_and_the_unsaved_text_stays_on_screen(rig, launch):
    def limit(pages):
        rig.store.database.run(f"PRAGMA max_page_count = {pages}")

    rig.backend.on_generate = lambda prompt: limit(1)
    rig.backend.replies.append(["A long reply. " * 900, "The end."])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Free some disk space")
        await screen.shows("The end.")
        await screen.send(long := "A long message. " * 900)
        await until(lambda: screen.chat.message_box.text == long)
        rig.backend.on_generate = lambda prompt: None
        limit(10**6)
        await screen.press("enter")
        await screen.shows("Noted.")


async def test_what_another_client_forgets_leaves_this_screen(rig, launch):
    await rig.say("My cat is called Biscuit.")
    async with launch(rig) as screen:
        await screen.shows("Biscuit")
        await rig.mind.memory.forget([rig.messages[0].id])
        await until(lambda: "Biscuit" not in screen.text)


async def test_a_long_note_takes_three_lines_under_its_reply(rig, launch):
    for maker in ("Ames", "Boll", "Cray", "Dunn", "Esk"):
        await rig.mind.memory.add_for_agent(f"{maker} sells kites.", 0.5, ())
    async with launch(rig) as screen:
        await screen.send("Who sells kites?")
        await screen.shows("↺ and 3 more")
        assert screen.text.count("↺") == 3
