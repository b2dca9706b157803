"""Looking at the agenda. The rig's clock starts on Saturday 14 March 2026, at 9:30."""

from psyche.dates.wording import when_in_words
from psyche.types.events import Notice


async def listed(rig, **period):
    return {entry.text: when_in_words(entry.when) for entry in await rig.mind.agenda.entries(**period)}


async def notices_for(rig, text):
    return [event.text for event in await rig.say(text) if isinstance(event, Notice)]


async def note_for(rig, text, *, new=True):
    if new:
        await rig.new_episode()
    await rig.say(text)
    return rig.backend.chat_prompts[-1].turns[-1].content.removesuffix(text)
