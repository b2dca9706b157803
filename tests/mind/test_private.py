import pytest

from psyche.types.errors import InputError
from tests.support.minds import Rig, files_holding, until
from tests.support.scripted import HANG, call


async def test_a_private_conversation_recalls_and_changes_nothing(home):
    async with Rig(home, window=700, dreams={"idle_seconds": 0.01}) as rig:
        await rig.say("My bicycle is green.")
        before = await rig.exported()
        rig.episode = await rig.mind.open_private()
        await rig.attend()
        await rig.say("Is my bicycle in zanzibar?")
        await rig.say("Thanks")
        assert "My bicycle is green." in rig.backend.chat_prompts[-1].turns[1].content

        rig.backend.replies.append([request := call("store_memory", text="zanzibar")])
        await rig.say("Remember zanzibar")
        with pytest.raises(InputError, match="private"):
            await rig.mind.remember_for_call("zanzibar", request.call.id)
        for _ in range(4):
            await rig.say("zanzibar " * 100)
        await until(lambda: any(prompt.lane == "background" for prompt in rig.backend.generated))
        await rig.settle()

        await rig.mind.close_private(rig.episode)
        assert await rig.exported() == before
        assert files_holding(home, "zanzibar") == []


async def test_leaving_a_private_conversation_drops_its_unfinished_compaction(home):
    async with Rig(home, window=1000, dreams={"enabled": False}) as rig:
        private = rig.episode = await rig.mind.open_private()
        await rig.attend()
        rig.backend.summaries.append([HANG])
        while rig.backend.summaries:
            await rig.say("word " * 120)
            await rig.settle()
        await rig.mind.open_episode(new=True)
        await rig.mind.close_private(private)
        await rig.settle()
        assert rig.notices == []
