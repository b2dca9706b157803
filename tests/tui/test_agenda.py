import pytest

from psyche import desktop
from psyche.clients import reminders
from tests.support.agenda import listed
from tests.support.minds import until

pytestmark = pytest.mark.usefixtures("zone")


@pytest.fixture
def notified(monkeypatch):
    texts = []

    async def notify(text):
        texts.append(text)

    monkeypatch.setattr(desktop, "notify", notify)
    monkeypatch.setattr(reminders, "POLL_SECONDS", 0.02)
    return texts


async def test_a_reminder_fires_in_the_open_chat_and_stays_until_it_is_done(rig, launch, notified):
    async with launch(rig) as screen:
        await screen.send("/remind [b]tea in 5 minutes")
        await screen.shows("Reminder set: [b]tea")
        rig.pass_time(minutes=5)
        await screen.shows("◷ due")
        await screen.send("/agenda")
        await screen.shows("a add")
        await screen.press("d")
        await screen.shows("Done: [b]tea")
        await screen.press("escape")
        await until(lambda: "◷ due" not in screen.text)
    assert notified == ["[b]tea"]


async def test_the_agenda_is_edited_by_keyboard_and_a_refusal_keeps_what_was_typed(rig, launch):
    async with launch(rig) as screen:
        await screen.send("/agenda")
        await screen.shows("Nothing is on the agenda")
        await screen.press("a", *"vet", "enter")
        await screen.shows("no real day or time")
        await screen.press(*" monday", "enter")
        await screen.shows("Set: vet")
        await screen.press("m", *"4pm", "enter")
        await screen.shows("Moved: vet")
        await screen.press("e", *"jab", "enter")
        await screen.shows("jab · ")
        assert await listed(rig) == {"jab": "Monday 16 Mar 2026, at 4 pm"}
        await screen.press("x")
        await screen.shows("Press x again")
        await screen.press("x")
        await screen.shows("Removed: jab")


async def test_the_review_is_shown_as_markdown(rig, launch):
    await rig.say("I repotted the ferns.")
    async with launch(rig) as screen:
        await screen.send("/review")
        await screen.shows("Saturday 14 Mar. You said “I repotted the ferns.”")
        await screen.send("/review whenever")
        await screen.shows("Name a period")
