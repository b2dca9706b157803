from psyche.mnemosyne.english.names import Sighting, relatives
from tests.support.scripted_learning import about, fact


async def entities(rig):
    return {entity.name: entity for entity in (await rig.mind.beliefs.report()).entities}


def test_relatives_who_are_introduced_plainly_are_seen_without_a_model():
    for text in ("My sister Ann rang.", "my little sister, Ann, rang", "My sister is called Ann."):
        assert relatives(text) == [Sighting("person", "sister", "Ann")]


async def test_people_have_relations_closeness_strength_and_receipts(rig):
    chef = fact("Annabel's husband Per is a chef.", about=about("person", "Annabel's husband", "Per"))
    await rig.tell(
        "My mother Carol is a vet. My colleague Carol is not. My friend Tom has a boat.",
        "My sister Annabel paints.",
    )
    rig.backend.readings.append([chef])
    await rig.tell(chef["fact"], "Saw Annabel today.")
    found = (await rig.mind.beliefs.report()).entities
    assert sorted((entity.name, entity.relations[0].label, entity.closeness) for entity in found) == [
        ("Annabel", "sister", "primary"),
        ("Carol", "colleague", "neutral"),
        ("Carol", "mother", "primary"),
        ("Per", "husband", "neutral"),
        ("Tom", "friend", "secondary"),
    ]
    named = await entities(rig)
    sister = named["Annabel"]
    assert sister.relations[0].receipts == ("My sister Annabel paints.",)
    assert named["Per"].relations[0].subject == sister.id
    assert sister.strength > named["Tom"].strength


async def test_a_goal_moves_through_its_stages_and_links_to_its_episodes(rig):
    goal = fact("I want to learn Welsh.", about=about("goal", "goal", "learn Welsh"))
    rig.backend.readings.append(
        [goal, fact("I'm afraid of deep water.", about=about("fear", "", "deep water"))]
    )
    stages = []
    for text in (
        "I want to learn Welsh. I'm afraid of deep water.",
        "I keep putting off learning Welsh.",
        "I started a class to learn Welsh.",
        "Learning Welsh is a habit now.",
    ):
        await rig.tell(text)
        stages.append((await entities(rig))["learn Welsh"].stage)
    assert stages == ["unfreezing", "frozen", "changing", "refreezing"]
    named = await entities(rig)
    assert (len(named["learn Welsh"].episodes), named["deep water"].kind) == (4, "fear")


async def test_recall_follows_one_hop_both_ways(rig):
    await rig.tell("Annabel broke a wrist.", "My sister sold the piano.", "Tom broke a vase.")
    await rig.tell("My sister is called Annabel.")
    for query, wanted in (
        ("How is my sister?", "Annabel broke a wrist."),
        ("Annabel", "My sister sold the piano."),
    ):
        found = [hit.excerpt.text for hit in await rig.mind.memory.search(query, 9) if hit.relevant]
        assert wanted in found
        assert "Tom broke a vase." not in found


async def test_a_former_home_is_marked_and_a_rejected_one_is_gone(rig):
    await rig.tell("I live in Leeds.", "I moved to Oslo.")
    assert {name: e.relations[0].past for name, e in (await entities(rig)).items()} == {
        "Leeds": True,
        "Oslo": False,
    }
    await rig.mind.beliefs.review((await rig.fact("Oslo")).id, agreed=False)
    assert {name: e.relations[0].past for name, e in (await entities(rig)).items()} == {"Leeds": False}
