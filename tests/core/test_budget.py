import pytest

from psyche.core.budget import Budget
from psyche.types.events import Compacted
from tests.support.minds import Rig

THINGS = [f"{colour} {thing}" for colour in ("red", "green", "blue", "grey") for thing in "abcdefghij"]


async def prompt_after_learning(home, window, **memory):
    """How many facts open the episode, and how many memories are in a note."""
    async with Rig(home, window=window, memory=memory) as rig:
        for number, thing in enumerate(THINGS):
            await rig.mind.memory.add(f"I own a kite{number} called {thing}x{number}, a kite.")
        await rig.say("Which kite do I own?")
        system, message = rig.backend.generated[-1].turns
        return system.content.count("I own a"), message.content.count("I own a")


@pytest.mark.parametrize(
    ("window", "memory", "expected"),
    [
        (8192, {}, (31, 21)),
        (131_072, {}, (40, 30)),
        (8192, {"note_tokens": 120, "profile_tokens": 200}, (10, 5)),
        (131_072, {"note_tokens": 0, "profile_tokens": 0}, (0, 0)),
    ],
    ids=["8K", "128K", "more by setting", "none by setting"],
)
async def test_the_profile_and_the_note_grow_with_the_window_or_a_setting(home, window, memory, expected):
    assert await prompt_after_learning(home, window, **memory) == expected


@pytest.mark.parametrize("window", [512, 2048, 8192, 32_768, 2**20])
def test_the_fixed_parts_leave_a_quarter_of_the_prompt_to_the_conversation(window):
    budget = Budget(window, 2048)
    assert budget.note + budget.profile + budget.recent + budget.recap <= min(0.75 * budget.prompt, 6700)


async def test_a_larger_window_gets_a_longer_summary(home):
    async with Rig(home, window=32_768, dreams={"enabled": False}) as rig:
        await rig.attend()
        rig.backend.summaries.append("Topics: Tea.\nFacts: " + "A fact. " * 12 + "\nDecisions: None.")
        while not rig.seen(Compacted):
            await rig.say("word " * 4000)
            await rig.settle()
        assert (
            "up to nine sentences"
            in next(p for p in rig.backend.generated if p.lane == "background").turns[-1].content
        )
        assert rig.store.summaries.after(rig.episode, 0)[0].text.count("A fact.") == 9
