from tests.support.people import graph, sight


async def open_people(screen):
    await screen.send("/me")
    await screen.shows("p in or out")
    await screen.press("right", "right")
    await screen.shows("m merges · s splits · r renames · n rejects · ←→ page · Esc closes")


async def test_people_are_merged_split_and_renamed_by_keyboard(rig, launch):
    await sight(rig, "friend", "Sam", text="My friend Sam [b]sails.")
    await sight(rig, "aunt", "Bea")
    await sight(rig, "colleague", "Sam", text="My colleague Sam [/]knits.")
    async with launch(rig) as screen:
        await open_people(screen)
        await screen.press("s")
        await screen.shows("One receipt cannot be split")
        await screen.press("m")
        await screen.shows("You said: My colleague Sam [/]knits.")
        await screen.press("enter")
        await screen.shows("├─ Sam  friend, colleague")
        await screen.press("s")
        await screen.shows("about another person?")
        await screen.press("enter")
        await screen.shows("Tick at least one")
        await screen.press("down", "space", "a", "a")
        await screen.shows("[x] colleague")
        await screen.press("enter")
        await screen.shows("Split, and m merges them again")
        assert graph(rig) == ["Bea: aunt", "Sam: colleague", "Sam: friend"]
        await screen.press("home", "r")
        await screen.shows("What is this person called?")
        await screen.press(*"[b]Bee", "enter")
        await screen.shows("├─ [b]Bee  aunt")
        await screen.press("n")
        await screen.shows("✗ [b]Bee  aunt")


async def test_a_rejected_person_is_listed_and_can_be_brought_back(rig, launch):
    await sight(rig, "girlfriend", "Sam")
    sam, _ = await sight(rig, "ex", "Sam")
    await rig.mind.people.set_rejected(sam, rejected=True)
    async with launch(rig) as screen:
        await open_people(screen)
        await screen.shows("✗ Sam  former girlfriend, ex")
        await screen.press("r")
        await screen.shows("You rejected that one")
        await screen.press("y")
        await screen.shows("└─ Sam  former girlfriend, ex")
        assert await rig.mind.people.rejected() == []


async def test_two_who_are_each_under_the_other_after_a_merge_are_still_shown(rig, launch):
    await sight(rig, "sister", "Ann")
    await sight(rig, "friend", "Bea", whose="Ann")
    cal, _ = await sight(rig, "son", "Cal", whose="Bea")
    await sight(rig, "boss", "Dan", whose="Cal")
    eve, _ = await sight(rig, "wife", "Eve", whose="Dan")
    await rig.mind.people.merge(eve, cal)
    son, _ = rig.store.entities.find("Cal")[0].relations
    await rig.mind.people.split(cal, [son])
    async with launch(rig) as screen:
        await open_people(screen)
        assert all(f"─ {name}" in screen.text for name in ("Ann", "Bea", "Cal", "Dan", "Eve"))
