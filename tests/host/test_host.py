import asyncio
import stat

import pytest

from psyche.config import Settings
from psyche.types.calls import Options
from psyche.types.errors import ConfigError, InputError
from tests.support.minds import until
from tests.support.scripted import HANG
from tests.support.serving import hosted


def settings(**sections):
    return Settings.model_validate({"model": {"name": "scripted"}} | sections)


async def test_two_clients_share_a_memory_but_not_an_episode(rig):
    async with hosted(rig) as connect, connect() as one, connect() as other:
        assert not rig.home.socket.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        first = await one.open_episode()
        await one.send(first, "I keep bees.", "test")
        assert await other.open_episode() != first
        assert await other.memory.search("bees", 1)


async def test_a_client_that_vanishes_takes_its_reply_and_its_private_episode(rig):
    rig.backend.replies.append(["Half", HANG])
    async with hosted(rig) as connect:
        async with connect() as client:
            private = await client.open_private()
            reply = client.respond(await client.send(private, "Hi", "test"), Options())
            reading = asyncio.ensure_future(anext(reply))
            await until(lambda: rig.backend.generated)
            await reading
        await reply.aclose()
        await rig.say("The model is free.")
        with pytest.raises(InputError):
            await rig.mind.send(private, "Hi", "test")


async def test_a_conflict_is_explained_and_other_settings_are_warned_of(rig):
    warnings = []
    async with hosted(rig) as connect:
        async with connect(settings(model={"name": "other"}), model_required=True) as client:
            assert (await client.status()).model == "other"
        await rig.say("Hi")
        async with connect(settings(mood={"enabled": False}), warnings.append) as client:
            assert (await client.status()).model == "other"
        for handshake, cause in (
            ({"model_required": True}, "uses other, not scripted"),
            ({"version": "0"}, "Another version"),
            ({"settings": settings(model={"url": "http://localhost:1"})}, "model.url"),
        ):
            with pytest.raises(ConfigError, match=cause):
                await connect(**handshake).__aenter__()
    assert ["`mood.enabled`" in warning for warning in warnings] == [True]
