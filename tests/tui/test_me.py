from tests.support.minds import until
from tests.support.scripted_learning import about, fact


async def test_a_belief_is_shown_with_its_history_and_answered_with_one_key(rig, launch):
    await rig.tell("I live in Leeds.", "I keep [b]bees.", "I moved to Oslo.")
    async with launch(rig) as screen:
        await screen.send("/me")
        await screen.shows("Always in view")
        await screen.press("right")
        await screen.shows("No longer held")
        await screen.shows("You said: I moved to Oslo.")
        assert "I live in Leeds." in screen.text.partition("Before, on")[2]
        await screen.press("y")
        await screen.shows("Brier score 0.01 on 1 answer")
        await screen.press("n")
        await screen.shows("✗  14 Mar 2026  I keep [b]bees.")
        await screen.press("u")
        await screen.shows("88%  14 Mar 2026  I keep [b]bees.")
        await screen.press("home", "down", "c")
        await screen.shows("What is true?")
        await screen.press(*["backspace"] * 8, *"hens", "enter")
        await screen.shows("✓  14 Mar 2026  I keep hens")


async def test_it_opens_on_the_profile_and_one_key_takes_a_fact_out_or_puts_it_in(rig, launch):
    await rig.tell("I keep bees.")
    async with launch(rig) as screen:
        await screen.send("/me")
        await screen.shows("Always in view")
        await screen.press("p")
        await screen.shows("Recalled when they matter")
        assert await rig.mind.beliefs.profile() == []
        await screen.press("p")
        await screen.shows("Put in the profile: I keep bees.")
        assert [fact.text for fact in await rig.mind.beliefs.profile()] == ["I keep bees."]


async def test_the_graph_is_a_tree_and_a_theme_filters_the_browser(rig, launch):
    said = "My sister Ann lives in Oslo."
    home = fact("Ann lives in Oslo.", said, about=about("place", "Ann's home", "Oslo"))
    rig.backend.readings.append([fact("My sister is Ann.", said), home])
    await rig.tell(said, "Ann's husband Per rang.", "My sister rang.", "I baked a cake.")
    async with launch(rig) as screen:
        await screen.send("/me")
        await screen.shows("Always in view")
        await screen.press("right", "right")
        await screen.shows("└─ Ann  sister")
        assert "   ├─ Oslo  home" in screen.text or "   └─ Oslo  home" in screen.text
        await screen.press("right")
        await screen.shows("sister  relationship, 2 episodes")
        await screen.press("enter")
        await screen.shows("My sister rang.")
        await screen.shows("Memory: newest first")
        assert "cake" not in screen.text


async def test_a_question_is_put_on_return_with_its_badge_and_a_persona_is_chosen(rig, launch):
    rig.backend.bearings["I work at Acme.", "I work at Globex."] = "replaces"
    await rig.tell("I work at Acme.", "I work at Globex.")
    async with launch(rig) as screen:
        await screen.shows("fact: I work at Globex.")
        assert "You told me “I work at Acme.”" in screen.text
        await screen.send("/persona nobody")
        await screen.shows("There is no persona 'nobody'")
        await screen.send("/persona coach")
        await screen.shows("speaking with Coach")
        await until(lambda: "Coach" in screen.text.splitlines()[-1])
        await screen.send("/new")
        await screen.send("Hello")
        await screen.shows("Noted.")
        assert "You are Coach" in rig.backend.chat_prompts[-1].turns[0].content


async def test_going_back_to_a_persona_resumes_its_episode(rig, launch):
    async with launch(rig) as screen:
        await screen.send("I keep bees.")
        await screen.shows("Noted.")
        await screen.send("/persona coach")
        await screen.shows("speaking with Coach")
        assert "I keep bees." not in screen.text
        await screen.send("/persona psyche")
        await screen.shows("speaking with Psyche")
        assert "I keep bees." in screen.text
