import pytest

from tests.support.agenda import listed
from tests.support.scripted import call

pytestmark = pytest.mark.usefixtures("zone")


async def test_the_model_sets_moves_and_lists(hands, rig):
    assert (await hands.use("set_reminder", text="llamar a mamá", when="Monday at 6pm")).outcome == "ok"
    assert (
        await hands.use("move_event", text="llamar", when="Tuesday")
    ).summary == "Tuesday 17 Mar 2026, at 6 pm"
    assert (
        await hands.use("list_agenda")
    ).output == 'Tuesday 17 Mar 2026, at 6 pm, reminder: "llamar a mamá"'
    assert (await hands.use("set_reminder", text="x", when="el lunes")).outcome == "failed"


async def test_a_reminder_that_the_message_has_set_is_not_set_twice(hands, rig):
    rig.backend.replies.append([call("set_reminder", text="Call your mum", when="Sunday")])
    await hands.say("remind me to call mum on sunday")
    assert list(await listed(rig)) == ["call mum"]


@pytest.mark.parametrize(("answer", "kept"), [("no", []), ("once", ["clinic"])])
async def test_in_private_the_user_is_asked_first(hands, rig, answer, kept):
    rig.episode = await rig.mind.open_private()
    await hands.use("set_reminder", answer, text="clinic", when="Monday")
    assert "private" in hands.questions[0].title
    assert list(await listed(rig)) == kept
