"""The checks that do not trust the model."""

import pytest

from psyche.learning.grounding import holds_secret
from psyche.types.knowledge import Trust
from tests.support.minds import files_holding
from tests.support.scripted_learning import about, fact

SAID = "honestly i cant stand rhubarb, and my sister ann is 31"


@pytest.mark.parametrize("trust", [Trust.CHECKED, Trust.FULL])
async def test_nothing_is_kept_from_a_model_that_invents_facts_and_quotes(rig, trust):
    rig.backend.trust = trust
    rig.checker.nearness = lambda text, others: _all_unrelated(others)
    rig.backend.readings.append(
        [
            fact("I keep lions."),
            fact("I keep lions.", "cant stand rhubarb"),
            fact("My sister is 32.", "my sister ann is 31"),
            fact("My sister is called Zoe.", "my sister ann"),
            fact("", SAID),
            fact("I am a pilot.", ""),
        ]
    )
    await rig.tell(SAID)
    assert await rig.facts() == {}


async def _all_unrelated(others):
    return [0.0] * len(others)


async def test_a_fact_that_says_the_opposite_of_its_quote_is_not_kept(rig):
    rig.checker.clashes.add(frozenset(("i cant stand rhubarb", "I love rhubarb.")))
    rig.backend.readings.append(
        [fact(text, "i cant stand rhubarb") for text in ("I love rhubarb.", "I hate rhubarb.")]
    )
    await rig.tell(SAID)
    assert list(await rig.facts()) == ["I hate rhubarb."]


@pytest.mark.parametrize(
    ("quote", "receipt"),
    [("I can't stand rhubarb.", "i cant stand rhubarb"), ("so honestly I cant stand rhub", SAID[:29])],
)
async def test_a_receipt_is_the_users_exact_words_even_if_the_model_tidies_them(rig, quote, receipt):
    rig.backend.readings.append([fact("I hate rhubarb.", quote)])
    await rig.tell(SAID)
    assert [one.quote for one in (await rig.fact("rhubarb")).receipts] == [receipt]


async def test_a_name_that_was_never_said_does_not_enter_the_graph(rig):
    rig.backend.readings.append([fact("My sister is 31.", SAID, about=about("person", "sister", "Zoe"))])
    await rig.tell(SAID)
    assert [entity.name for entity in (await rig.mind.beliefs.report()).entities] == ["sister"]


async def test_forgetting_a_message_takes_its_words_from_a_fact_that_borrowed_them(rig):
    rig.backend.readings.append([fact("Quillon is a vet.", "she's a vet")])
    await rig.say("Quillon rang.")
    await rig.tell("she's a vet")
    lender = (await rig.fact("Quillon")).receipts[1]
    await rig.mind.memory.forget([lender.message_id])
    assert (list(await rig.facts()), files_holding(rig.home, "Quillon")) == (["she's a vet"], [])


@pytest.mark.parametrize("trust", [Trust.WEAK, Trust.CHECKED, Trust.FULL])
async def test_secrets_and_despair_are_not_kept(rig, trust):
    rig.backend.trust = trust
    await rig.live(
        ["My password is hunter2.", "I want to die.", "My card is 4539 1488 0343 6467.", "I keep bees."]
    )
    assert list(await rig.facts()) == ["I keep bees."]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my wifi password is correct horse", True),
        ("pin 4821", True),
        ("Mein Passwort ist Sommer", True),
        ("I log in with Monsoon#4471", True),
        ("My number is 078-05-1120", True),
        ("I use a password manager.", False),
        ("I have a pin in my hip.", False),
        ("I take 500mg of B12 and drive an MX-5.", False),
        ("I was born on 1990-04-12.", False),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_shape(text, secret):
    assert holds_secret(text) == secret
