import stat

import pytest

from psyche.config import Settings
from psyche.home import Home
from psyche.types.calls import Options
from psyche.types.errors import HomeError, ModelError
from psyche.wiring import open_sole_client


async def tell(client, text):
    """With no model chosen, the message is stored and the reply fails."""
    message_id = await client.send(await client.open_episode(), text, "test")
    with pytest.raises(ModelError, match="No model is chosen"):
        await anext(client.respond(message_id, Options()))


async def test_the_home_is_private_even_if_its_folder_was_not(home):
    home.data.chmod(0o755)
    async with open_sole_client(home, Settings()) as client:
        await tell(client, "a secret")
        paths = [home.data, *home.data.rglob("*")]
        assert home.database in paths
        assert not [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]


async def test_a_second_mind_on_a_home_is_refused_until_the_first_ends(home):
    async with open_sole_client(home, Settings()):
        with pytest.raises(HomeError, match="Another Psyche is already using"):
            await open_sole_client(home, Settings()).__aenter__()
    async with open_sole_client(home, Settings()) as client:
        assert await client.open_episode()


async def test_with_memory_off_nothing_is_saved_or_read(home):
    async with open_sole_client(home, Settings()) as client:
        await tell(client, "walrus")
    async with open_sole_client(home, Settings.model_validate({"memory": {"enabled": False}})) as client:
        await tell(client, "narwhal")
        assert not await client.memory.search("walrus", 5)
    assert not any(b"narwhal" in path.read_bytes() for path in home.data.rglob("*") if path.is_file())


async def test_a_home_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HomeError, match="Set PSYCHE_HOME"):
        await open_sole_client(Home.at(tmp_path / "file"), Settings()).__aenter__()
