"""A mood's colour, which drifts as the mood does."""

from textual.color import Color
from textual.theme import Theme

from psyche.types.feelings import Mood


def colour(mood: Mood, theme: Theme) -> str:
    """A mood at rest is grey. Serene tends to green, excited to gold, tense to red and weary to blue."""
    grey, serene, excited, tense, weary = (
        Color.parse(name or "grey")
        for name in (theme.foreground, theme.success, theme.warning, theme.error, theme.primary)
    )
    strength = max(mood.strength, 1e-6)
    right, up = ((1 + axis / strength) / 2 for axis in (mood.valence, mood.arousal))
    hue = weary.blend(serene, right).blend(tense.blend(excited, right), up)
    return grey.blend(hue, min(1.0, 2.5 * mood.strength)).hex
