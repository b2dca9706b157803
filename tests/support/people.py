"""Building the graph of people and things directly, without learning from sentences."""

from psyche.mnemosyne.english.names import Sighting


async def sight(rig, label, name="", *, kind="person", whose="", text=None):
    """Stores a fact, and a sighting that rests on it. Returns the entity's id and the fact's."""
    rig.pass_time(seconds=1)
    text = text or f"{whose or 'My'} {label} {name} rang at {rig.now:%M:%S}."
    fact = await rig.mind.memory.add_for_agent(text, 0.5, [])
    return rig.store.entities.add(Sighting(kind, label, name, whose), fact.id, text), fact.id


def graph(rig):
    """Each entity as its name and labels, such as "Sam: past girlfriend, ex"."""
    return sorted(
        f"{entity.name}: "
        + ", ".join(f"past {one.label}" if one.past else one.label for one in entity.relations if one.label)
        for entity in rig.store.entities.followed()
    )


def entity(rig, entity_id):
    return next(one for one in rig.store.entities.strongest_first() if one.id == entity_id)
