"""The welcome, the model picker's other ways, and /settings."""

import json

from psyche.config import load_settings
from psyche.tui.launch import Restart
from tests.support.minds import Rig, until
from tests.support.remote import connected, free_port


def saved(home):
    return load_settings(home.config, {})


async def answer(screen, question, text):
    await screen.shows(question)
    screen.app.screen.query_one("Input").value = text
    await screen.press("enter")


async def choose(screen, label):
    await screen.shows(label)
    options = screen.app.screen.query_one("OptionList")
    options.highlighted = next(n for n, option in enumerate(options.options) if label in str(option.prompt))
    await screen.press("enter")


async def test_the_welcome_takes_a_name_and_a_history_once(rig, launch, tmp_path):
    (history := tmp_path / "old chats.jsonl").write_text(
        json.dumps({"role": "user", "content": "I keep bees."})
    )
    async with launch(rig, first=True) as screen:
        await answer(screen, "What should I call you?", "/help")
        await answer(screen, "looks like a command", "Ada [b]")
        await answer(screen, "start from that history", "nowhere.zip")
        await answer(screen, "nothing at that path", f"'{history}' ")
        await screen.shows("Imported 1 record.")
        await screen.shows("Kept 1 message from 1 conversation.")
        assert str(rig.home.data) in "".join(screen.text.split())
        assert "/thinking" not in screen.text
        await screen.send("Hi")
        await screen.shows("Noted.")
        prompt = (await rig.mind.context(screen.chat.session.episode_id, rig.options)).prompt
        assert "My name is Ada [b]." in prompt.partition("Hi")[0]
    async with launch(rig, first=True) as screen:
        await screen.finish_enqueued_work()
        assert screen.app.screen is screen.chat


async def test_someone_who_has_talked_before_gets_no_welcome(rig, launch):
    await rig.say("I keep bees.")
    async with launch(rig, first=True) as screen:
        await screen.shows("I keep bees.")
        await screen.finish_enqueued_work()
        assert screen.app.screen is screen.chat


async def test_the_welcome_can_be_skipped(rig, launch):
    async with launch(rig, first=True) as screen:
        await screen.shows("What should I call you?")
        await screen.press("escape", "escape")
        await screen.shows("Say anything.")
    assert await rig.facts() == {}


async def test_a_running_server_is_offered_and_choosing_it_restarts_the_chat(home, launch, server):
    server.own_api = {"/api/ps": {"models": []}}
    server.models = [{"id": "qwen:4b"}, {"id": "nomic-embed-text"}, {"id": "huge:120b-cloud"}]
    home.config.write_text('[model]\napi_key = "of-another-server"\n')
    addresses = f"http://127.0.0.1:{free_port()}/v1, {server.url}"
    async with Rig(home, model={"local_servers": addresses}) as rig, launch(rig) as screen:
        await screen.shows("served by Ollama")
        assert "not on this machine" in screen.text
        assert "embed" not in screen.text
        await screen.press("h", "i")
        await choose(screen, "qwen:4b")
        await until(lambda: screen.app.return_value)
    assert screen.app.return_value == Restart("hi", private=False, persona="psyche", has_new_model=True)
    model = saved(home).model
    assert (model.url, model.name, model.api_key) == (server.url, "qwen:4b", "")


async def test_a_servers_address_and_key_are_tried_before_they_are_saved(home, launch, server):
    server.key = "right-key"
    async with Rig(home, model={}) as rig, launch(rig) as screen:
        for key, outcome in [("wrong", "refused the key"), ("right-key", "second")]:
            await choose(screen, "A server's address")
            await answer(screen, "Its address", "localhost")
            await answer(screen, "It must be an address", server.url)
            await answer(screen, "Its key", key)
            await screen.shows(outcome)
            assert not home.config.exists()
        await choose(screen, "second")
        await until(lambda: screen.app.return_value)
    assert (saved(home).model.name, saved(home).model.api_key) == ("second", "right-key")


async def test_there_is_a_way_back_from_a_server_that_is_down(home, launch):
    url = f"http://127.0.0.1:{free_port()}/v1"
    home.config.write_text(f'[model]\nurl = "{url}"\n')
    async with connected(home, url) as rig, launch(rig) as screen:
        await screen.send("/model")
        await choose(screen, "A model on this machine")
        await until(lambda: screen.app.return_value)
    assert saved(home).model.url == ""


async def test_a_file_is_chosen_by_its_path_and_the_welcome_follows(home, launch, tmp_path):
    (file := tmp_path / "my model.gguf").touch()
    async with Rig(home, model={}) as rig, launch(rig, first=True) as screen:
        await choose(screen, "A GGUF file")
        await answer(screen, "Type its path", "my\\ model.gguf")
        await screen.shows("What should I call you?")
    assert rig.kept_models == [str(file)]


async def test_settings_are_saved_and_say_which_need_a_restart(rig, launch):
    rig.home.config.write_text("# mine\n")
    async with launch(rig) as screen:
        await screen.send("/settings")
        await choose(screen, "Colours")
        await until(lambda: not screen.app.current_theme.dark)
        await screen.press("r")
        assert "restart" not in screen.text
        await choose(screen, "The window")
        await answer(screen, "from 512", "12")
        await answer(screen, "It must be", "16384")
        await screen.shows("16384  after a restart")
        await screen.press("r")
        await until(lambda: screen.app.return_value)
    assert (saved(rig.home).screen.theme, saved(rig.home).model.context_tokens) == ("light", 16384)
    assert "# mine" in rig.home.config.read_text()


async def test_a_setting_from_the_environment_is_not_pretended_to_change(rig, launch, monkeypatch):
    monkeypatch.setenv("PSYCHE_MOOD__ENABLED", "true")
    async with launch(rig) as screen:
        await screen.send("/settings")
        await choose(screen, "Have moods")
        await screen.shows("PSYCHE_MOOD__ENABLED sets this")
    assert not rig.home.config.exists()


async def test_a_restart_never_ends_a_private_conversation(rig, launch):
    async with launch(rig) as screen:
        await screen.send("/private")
        await screen.send("A secret.")
        await screen.shows("Noted.")
        await screen.send("/settings")
        await choose(screen, "Have moods")
        await screen.shows("after a restart")
        await screen.press("r")
        await screen.shows("would end this conversation")
