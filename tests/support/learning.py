"""Looking at what sleep has learned."""

from psyche.types.events import Recalled


async def changes(rig):
    quiet = ("recall", "read", "digest", "cluster", "dream")
    return [op for op in reversed(await rig.mind.beliefs.log(999)) if op.action not in quiet]


async def recalled(rig, question):
    await rig.new_episode()
    (event,) = [event for event in await rig.say(question) if isinstance(event, Recalled)]
    return [(excerpt.text, excerpt.annotation) for excerpt in event.excerpts]


def requests(rig, start="READ"):
    """The requests about the user's own words, without the exam's."""
    asked = (prompt.turns[-1].content for prompt in rig.backend.generated)
    return [request for request in asked if request.startswith(start) and "2031" not in request]


def contradict(rig, earlier, later):
    """Has both the model and the checker see that the later fact replaces the earlier."""
    rig.backend.bearings[earlier, later] = "replaces"
    rig.checker.clashes.add(frozenset((earlier, later)))
