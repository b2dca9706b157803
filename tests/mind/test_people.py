"""Merging, splitting, renaming and rejecting people."""

import json
from dataclasses import replace

import pytest

from psyche.home import Home
from psyche.mnemosyne.english.names import Sighting
from psyche.types.errors import InputError
from tests.support.minds import Rig, files_holding
from tests.support.people import entity, graph, sight
from tests.support.serving import hosted


async def import_lines(rig, lines):
    (path := rig.home.data.parent / "export.jsonl").write_text("\n".join(lines))
    return await rig.import_file(path)


async def test_later_sightings_follow_a_merge(rig):
    sammy, _ = await sight(rig, "colleague", "Sammy")
    await sight(rig, "dog", "Rex", kind="pet", whose="Sammy")
    sam, _ = await sight(rig, "friend", "Sam")
    await rig.mind.people.merge(sammy, sam)
    for label, name in (("colleague", "Sammy"), ("colleague", "Sam"), ("", "Sammy")):
        assert (await sight(rig, label, name))[0] == sam
    assert graph(rig) == ["Rex: dog", "Sam: colleague, friend"]
    assert rig.store.entities.find("Rex")[0].relations[0].subject == sam


async def test_a_split_takes_names_and_dependants_along_and_later_sightings_follow(rig):
    entities = rig.store.entities
    sam, _ = await sight(rig, "friend", "Sam")
    bea, fact = await sight(rig, "cousin", "Bea")
    entities.add(Sighting("pet", "dog", "Rex", "Bea"), fact, "Bea has a dog, Rex.")
    await rig.mind.people.merge(bea, sam)
    bea = await rig.mind.people.split(sam, entity(rig, sam).relations[1:])
    assert entities.synonyms() == [["Rex"], ["Bea", "cousin"], ["Sam", "friend"]]
    assert entities.find("Rex")[0].relations[0].subject == bea
    assert (await sight(rig, "cousin", "Bea"))[0] == bea


async def test_two_friends_of_one_name_stay_split(rig):
    sam, _ = await sight(rig, "friend", "Sam", text="My friend Sam sails.")
    _, fact = await sight(rig, "friend", "Sam", text="My friend Sam knits.")
    (friend,) = entity(rig, sam).relations
    knitter = await rig.mind.people.split(sam, [replace(friend, receipts=("My friend Sam knits.",))])
    assert rig.store.entities.add(Sighting("person", "friend", "Sam"), fact, "Sam knits") == knitter
    assert (await sight(rig, "friend", "Sam"))[0] is None
    await rig.mind.people.rename(knitter, "Sam Jones")
    assert (await sight(rig, "friend", "Sam Jones"))[0] == knitter
    assert graph(rig) == ["Sam Jones: friend", "Sam: friend"]


async def test_both_names_follow_a_rename_and_an_empty_name_takes_it_back(rig):
    ann, _ = await sight(rig, "sister", "Ann")
    await rig.mind.people.rename(ann, " Nan\n'); -- ")
    assert entity(rig, ann).aliases == ("Nan '); --", "Ann")
    await rig.mind.people.rename(ann, "Hanna")
    assert [(await sight(rig, "sister", name))[0] for name in ("Ann", "Hanna")] == [ann, ann]
    assert graph(rig) == ["Hanna: sister"]
    await rig.mind.people.rename(ann, "")
    assert graph(rig) == ["Ann: sister"]


async def test_a_rejected_person_stays_out_until_brought_back(rig):
    entities = rig.store.entities
    ann, fact = await sight(rig, "sister", "Ann")
    await rig.mind.people.set_rejected(ann, rejected=True)
    assert entities.add(Sighting("person", "sister", "Ann"), fact, "again") is None
    for label, name in (("sis", "Ann"), ("sister", ""), ("", "Ann")):
        assert (await sight(rig, label, name))[0] is None
    await rig.mind.memory.forget([fact])
    assert (await sight(rig, "sister", "Ann"))[0] is None
    assert (graph(rig), entities.find("Ann"), entities.sources_of_people(9)) == ([], [], [])
    bea, _ = await sight(rig, "sister", "Bea")
    assert (await sight(rig, "sister"))[0] == bea
    await rig.mind.people.set_rejected(ann, rejected=False)
    assert graph(rig) == ["Ann: sis", "Bea: sister"]


async def test_a_typed_name_goes_with_the_last_receipt_and_no_import_brings_it_back(rig):
    _, sisters_fact = await sight(rig, "sister", "Ann")
    per, first = await sight(rig, "husband", "Per", whose="Ann")
    await sight(rig, "husband", "Per", whose="Ann")
    await rig.mind.people.rename(per, "Zebedee")
    lines = await rig.exported()
    await rig.mind.memory.forget([first])
    assert "Zebedee: husband" in graph(rig)
    await rig.mind.memory.forget([sisters_fact])
    assert files_holding(rig.home, "Zebedee") == []
    assert (await import_lines(rig, lines))[2] == []
    assert files_holding(rig.home, "Zebedee") == []


@pytest.mark.parametrize("how", ["forget", "wipe"])
async def test_a_typed_name_is_erased_even_from_a_rejected_person(rig, how):
    ann, fact = await sight(rig, "sister")
    await rig.mind.people.rename(ann, "Zenobia")
    await rig.mind.people.set_rejected(ann, rejected=True)
    assert files_holding(rig.home, "Zenobia")
    await (rig.mind.memory.wipe() if how == "wipe" else rig.mind.memory.forget([fact]))
    assert files_holding(rig.home, "Zenobia") == []


async def test_edits_made_through_the_socket_survive_export_and_an_older_import(rig, tmp_path):
    sam, _ = await sight(rig, "friend", "Sam")
    sammy, _ = await sight(rig, "colleague", "Sammy")
    jo, _ = await sight(rig, "girlfriend", "Jo")
    await sight(rig, "ex", "Jo")
    tom, _ = await sight(rig, "uncle", "Tom")
    before = await rig.exported()
    async with hosted(rig) as connect, connect() as client:
        await client.people.rename(sammy, "Samuel")
        await client.people.merge(sammy, sam)
        await client.people.split(jo, entity(rig, jo).relations[1:])
        await client.people.set_rejected(tom, rejected=True)
        assert [one.name for one in await client.people.rejected()] == ["Tom"]
    edited, lines = ["Jo: ex", "Jo: girlfriend", "Samuel: friend, colleague"], await rig.exported()
    assert await import_lines(rig, before) == (0, len(before), [])
    assert graph(rig) == edited

    (other := Home.at(tmp_path / "other")).create()
    async with Rig(other) as copy:
        assert await import_lines(copy, lines) == (len(lines), 0, [])
        await sight(copy, "uncle", "Tom")
        assert graph(copy) == edited
        blank = json.dumps({"type": "typed_name", "entity_id": sam, "name": " "})
        assert "`name`" in (await import_lines(copy, [blank]))[2][0]


async def test_bad_requests_name_the_fix_and_change_nothing(rig):
    people = rig.mind.people
    ann, _ = await sight(rig, "sister", "Ann")
    rex, _ = await sight(rig, "dog", "Rex", kind="pet")
    tom, _ = await sight(rig, "uncle", "Tom")
    await people.set_rejected(tom, rejected=True)
    before = await rig.exported()
    for request, fix in (
        (lambda: people.merge(ann, ann), "Choose two"),
        (lambda: people.merge(ann, rex), "Reject the one"),
        (lambda: people.merge(ann, tom), "Bring it back"),
        (lambda: people.set_rejected("\ud800", rejected=True), "Open /me again"),
        (lambda: people.split(ann, []), "at least one"),
        (lambda: people.split(ann, entity(rig, ann).relations), "leave at least one"),
        (lambda: people.split(ann, entity(rig, rex).relations), "have changed"),
        (lambda: people.rename(ann, "n" * 81), "up to 80"),
    ):
        with pytest.raises(InputError, match=fix):
            await request()
    assert await rig.exported() == before
