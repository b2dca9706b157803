from psyche.agent.toolbox import builtin_toolbox
from psyche.agent.workspace import Workspace
from psyche.elpis.remote.listing import models_on_server
from psyche.tui.app import PsycheApp
from psyche.tui.launch import Launch
from tests.support.minds import until
from tests.support.scripted import call
from tests.support.serving import over_http
from tests.tui.conftest import Screen


async def test_the_screen_shares_a_served_mind_runs_tools_here_and_outlasts_a_loss(site, rig, tmp_path):
    (tmp_path / "here.txt").write_text("walrus")
    await site.chat("My cat is called Biscuit.")
    async with over_http(site) as client:
        app = PsycheApp(
            client,
            Launch(
                rig.home,
                rig.settings,
                Workspace(tmp_path),
                builtin_toolbox(),
                models_on_server,
                server=site.url,
            ),
        )
        async with app.run_test(size=(80, 24)) as pilot:
            screen = Screen(app, pilot)
            await screen.shows("Tools run here")
            rig.backend.replies.append([call("read_file", path="here.txt")])
            await screen.send("What is my cat called?")
            await screen.shows("you: My cat is called Biscuit.")
            await screen.shows("Noted.")
            assert "walrus" in rig.backend.generated[-1].turns[-1].content
            async with site.mcp() as agent:
                felt = await agent.call_tool("update_emotion", {"event_type": "frustration", "intensity": 2})
            await screen.shows(f"● {felt.structured_content['word']}")

            await site.stop()
            await screen.shows("connection lost")
            await screen.send("Still there?")
            await until(lambda: screen.chat.message_box.text == "Still there?")
            await site.start()
            await screen.shows("Connected again.")
            rig.backend.replies.append("Yes, here.")
            await screen.press("enter")
            await screen.shows("Yes, here.")
