"""Which sightings are of one person, and when a relation ends."""

import pytest

from psyche.mnemosyne.english.names import Sighting
from psyche.mnemosyne.facts.claim import CONTRADICTED
from psyche.mnemosyne.facts.entities import terms_for
from tests.support.people import entity, graph, sight


@pytest.mark.parametrize(
    ("sightings", "expected"),
    [
        ("brother/Sam, cousin/Sam", ["Sam: brother", "Sam: cousin"]),
        ("brother/Sam, son/Sam", ["Sam: brother", "Sam: son"]),
        ("friend/Sam, girlfriend/Sam", ["Sam: friend", "Sam: girlfriend"]),
        ("wife/Sam, business partner/Sam", ["Sam: business partner", "Sam: wife"]),
        ("sister/Jo, sister-in-law/Jo", ["Jo: sister", "Jo: sister-in-law"]),
        ("mum/, mother/Carol, Mom/carol", ["Carol: mum"]),
        ("friend/Sam, best friend/Sam", ["Sam: friend, best friend"]),
        ("girlfriend/Sam, wife/Sam, partner/", ["Sam: girlfriend, wife, partner"]),
        ("friend/Sam, friend/Sam Jones, friend/Sam Smith", ["Sam Smith: friend", "Sam: friend"]),
        ("friend/Tom, best friend/", ["Tom: friend", "best friend: best friend"]),
        ("sister/, sister/Ann, sister/Bea, sister/", ["Ann: sister", "Bea: sister"]),
        ("cousin/, friend/, /, /Sam", ["cousin: cousin"]),
        ("girlfriend/Sam, ex/Sam", ["Sam: past girlfriend, ex"]),
        ("girlfriend/Sam, ex/", ["Sam: past girlfriend, ex"]),
        ("girlfriend/, ex/Sam", ["Sam: past girlfriend, ex"]),
        ("wife/, ex-wife/", ["ex-wife: past wife, ex-wife"]),
        ("wife/Ann, ex-girlfriend/", ["Ann: wife", "ex-girlfriend: ex-girlfriend"]),
        ("wife/Ann, ex/Sam, ex/", ["Ann: wife", "Sam: ex"]),
        ("friend/Sam, girlfriend/Sam, ex/Sam", ["Sam: friend", "Sam: past girlfriend, ex"]),
        ("friend/Sam, ex/Sam", ["Sam: friend, ex"]),
        ("brother/Sam, ex/Sam", ["Sam: brother", "Sam: ex"]),
        ("girlfriend/Sam, ex/Sam, girlfriend/", ["Sam: past girlfriend, ex", "girlfriend: girlfriend"]),
        ("girlfriend/Sam, ex/Sam, girlfriend/Sam", ["Sam: girlfriend, past ex"]),
        ("boss/Sam, wife/Ann, former boss/", ["Ann: wife", "Sam: past boss, former boss"]),
    ],
)
async def test_sightings_become_people(rig, sightings, expected):
    for sighting in sightings.split(", "):
        await sight(rig, *sighting.split("/"))
    assert graph(rig) == expected


async def test_a_bare_name_is_a_receipt_for_the_one_person_who_has_it(rig):
    brother, _ = await sight(rig, "brother", "Sam")
    assert (await sight(rig, "", "Sam", text="Sam is a vet."))[0] == brother
    assert entity(rig, brother).relations[-1].receipts == ("Sam is a vet.",)
    assert terms_for(entity(rig, brother)) == ["Sam", "brother"]
    assert (await sight(rig, "", "Sam Neill"))[0] is None
    await sight(rig, "cousin", "Sam")
    assert (await sight(rig, "", "Sam"))[0] is None


async def test_namesakes_of_different_people_are_two_and_a_thing_is_one(rig):
    await sight(rig, "best friend", "Ann Lee")
    await sight(rig, "husband", "Per")
    await sight(rig, "husband", "Per", whose="Ann Lee")
    await sight(rig, "goal", "run a marathon", kind="goal")
    await sight(rig, "goal", "running the marathon", kind="goal")
    await sight(rig, "home", "Oslo", kind="place")
    await sight(rig, "origin", "Oslo", kind="place", whose="best friend")
    assert graph(rig) == [
        "Ann Lee: best friend",
        "Oslo: home, origin",
        "Per: husband",
        "Per: husband",
        "run a marathon: goal",
    ]


async def test_an_ex_no_longer_answers_to_the_relation_unless_the_parting_is_rejected(rig):
    entities = rig.store.entities
    sam, together = await sight(rig, "wife", "Sam", text="My wife is Sam.")
    _, parting = await sight(rig, "ex wife", "Sam")
    assert entities.add(Sighting("person", "wife", ""), together, "My wife is Sam.") == sam
    assert (entities.find("wife"), entities.synonyms()) == ([], [["Sam", "ex"]])
    assert [one.closeness for one in entities.find("ex-wife")] == ["neutral"]
    await rig.mind.beliefs.review(parting, agreed=False)
    assert [one.closeness for one in entities.find("wife")] == ["primary"]


async def test_what_was_said_last_decides_whatever_the_order_of_reading(rig):
    _, parting = await sight(rig, "ex", "Sam")
    rig.store.entities.add(Sighting("person", "girlfriend", "Sam"), parting, "My girlfriend Sam left me.")
    rig.pass_time(days=-30)
    await sight(rig, "girlfriend", "Sam")
    assert graph(rig) == ["Sam: ex, past girlfriend"]


async def test_a_move_or_a_fuller_fact_ends_no_relation_but_that_to_the_old_home(rig):
    facts = rig.store.facts
    _, first = await sight(rig, "manager", "Ann", text="My manager Ann lives in Leeds.")
    rig.store.entities.add(Sighting("place", "home", "Leeds", "Ann"), first, "My manager Ann lives in Leeds.")
    fuller = await rig.mind.memory.add_for_agent("My manager Ann lives in a flat in Leeds.", 0.5, [])
    facts.absorb(fuller.id, first)
    assert graph(rig) == ["Ann: manager", "Leeds: home"]
    moved = await rig.mind.memory.add_for_agent("Ann moved.", 0.5, [])
    facts.replace(fuller.id, moved.id, CONTRADICTED)
    assert graph(rig) == ["Ann: manager", "Leeds: past home"]
