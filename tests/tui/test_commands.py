import pytest

from psyche.tui.commands.table import COMMANDS
from tests.support.minds import Rig, until
from tests.support.scripted import HANG


@pytest.mark.parametrize(
    "keys", [["enter"], [*"/h", "enter"], ["/", "enter"]], ids=["empty", "alias", "completed"]
)
async def test_every_command_is_listed(rig, launch, keys):
    async with launch(rig) as screen:
        await screen.press(*keys)
        await screen.shows("/help")
        assert all(command.usage in screen.text for command in COMMANDS)


async def test_tab_completes_and_arrows_choose(rig, launch):
    async with launch(rig) as screen:
        await screen.press(*"/th", "tab")
        assert screen.chat.message_box.text == "/thinking "
        await screen.press("ctrl+c", "/", "down", "tab")
        assert screen.chat.message_box.text == f"/{COMMANDS[1].name}"


async def test_the_palette_runs_a_command(rig, launch):
    async with launch(rig) as screen:
        await screen.press("ctrl+p", *"status")
        await until(lambda: "/status" in screen.text and "/help" not in screen.text)
        await screen.press("enter")
        await screen.shows("0 messages, 0 episodes")


@pytest.mark.parametrize(
    ("draft", "said"),
    [("/hlep", "Did you mean /help?"), ("/quit smoking, they said", "takes nothing after it")],
)
async def test_a_mistaken_command_is_explained_and_the_draft_kept(rig, launch, draft, said):
    async with launch(rig) as screen:
        await screen.send(draft)
        await screen.shows(said)
        assert screen.chat.message_box.text == draft


async def test_a_path_is_a_message(rig, launch):
    async with launch(rig) as screen:
        await screen.send("/usr/bin is full")
        await screen.shows("Noted.")


@pytest.mark.parametrize(("command", "episodes"), [("/new", 2), ("/c", 1)])
async def test_new_and_clear_stop_the_reply_and_empty_the_context(rig, launch, command, episodes):
    rig.backend.replies.append(["Once upon", HANG])
    async with launch(rig) as screen:
        await screen.send("Story")
        await screen.shows("Once upon")
        await screen.send(command)
        await screen.send("Hello")
        await screen.shows("Noted.")
        assert "Once upon" not in screen.text
        assert len(rig.backend.chat_prompts[-1].turns) == 2
        assert (await rig.mind.memory.counts()).episodes == episodes


async def test_quit_keeps_a_reply_in_progress(rig, launch):
    rig.backend.replies.append(["Once upon", HANG])
    async with launch(rig) as screen:
        await screen.send("Story")
        await screen.shows("Once upon")
        await screen.send("/q")
    assert screen.app.return_code == 0
    assert rig.messages[-1].content == "Once upon"


async def test_the_first_run_offers_models_and_returns_to_the_choice_after_a_failure(
    home, launch, hub, tmp_path
):
    (tmp_path / "models").mkdir()
    (mine := tmp_path / "models" / "mine.gguf").touch()
    hub.refusal = 403
    async with Rig(home, model={}) as rig, launch(rig) as screen:
        await screen.shows("only for trying things out")
        choices = await rig.mind.models.choices()
        options = screen.app.screen.query_one("OptionList")
        assert choices[options.highlighted].recommended
        options.highlighted = 0
        await screen.press("enter")
        await screen.shows("403 Forbidden")
        options.highlighted = [choice.label for choice in choices].index("mine")
        await screen.press("enter")
        await until(lambda: screen.app.screen is screen.chat)
        assert rig.kept_models == [str(mine)]


async def test_a_download_shows_its_progress(home, launch, hub):
    hub.files["big.gguf"] = bytes(30_000_000)
    hub.second_half.clear()
    async with Rig(home, model={"name": "hf:a/b/big.gguf"}) as rig, launch(rig) as screen:
        await screen.shows("MB of 30 MB")
        hub.second_half.set()
        await until(lambda: screen.app.screen is screen.chat)
        assert rig.model_store.find("hf:a/b/big.gguf")
        assert not rig.kept_models
