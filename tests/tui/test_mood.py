from psyche.tui.panels.mood_colour import colour
from psyche.tui.terminal.themes import THEMES
from psyche.types.feelings import Mood
from tests.support.minds import Rig


async def test_the_status_line_names_the_mood_and_the_screen_draws_its_path(rig, launch):
    async with launch(rig) as screen:
        await screen.shows("● steady")
        await screen.send("I am SO HAPPY!!! We won, it is amazing, I am thrilled!")
        await screen.shows("Noted.")
        word = (await rig.mind.mood.now()).mood.word
        assert word != "steady"
        await screen.shows(f"● {word}")
        await screen.send("/emotion")
        await screen.shows(f"Psyche feels {word}, after you sounded happy.")
        rows = screen.text.splitlines()
        centre, dot = (
            next((y, row.index(sign)) for y, row in enumerate(rows) if sign in row[:36]) for sign in "┼●"
        )
        assert dot[0] < centre[0]
        assert dot[1] > centre[1]
        await screen.shows("most often happy · 1 message")


async def test_with_moods_off_there_is_none_to_see(home, launch):
    async with Rig(home, mood={"enabled": False}) as rig, launch(rig) as screen:
        await screen.send("/mood")
        await screen.shows("Moods are off")
        assert "●" not in screen.text


def test_the_colour_drifts_with_the_mood():
    assert len({colour(Mood(n / 10, n / 20), THEMES["dark"]) for n in range(-3, 4)}) == 7
