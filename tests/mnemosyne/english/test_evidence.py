import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.mnemosyne.english import claims, comparison, cues, names
from psyche.mnemosyne.english.evidence import statements


def said(text, *earlier):
    return [clause.text for clause in claims.clauses(text, statements(text, earlier), (), frozenset())]


@pytest.mark.parametrize(
    "text",
    [
        "Do I live in Leeds?",
        "where do i live",
        "I live in Leeds?",
        "If I lived in Leeds, I would cycle.",
        "I will move to Leeds if I get the job.",
        "I might move to Leeds.",
        "Imagine this. I live in Leeds.",
        "I live in Leeds. Just kidding!",
        "```\nI live in Leeds.\n```",
        "> I live in Leeds.",
        'He wrote "I live in Leeds now".',
        "Translate into French: I live in Leeds.",
        "Proofread this letter.\nI live in Leeds.",
        "Let's roleplay. I live in Leeds.",
        "I live in Leeds. " * 300,
    ],
)
def test_what_is_asked_supposed_quoted_or_played_is_not_evidence(text):
    assert not any("Leeds" in clause for clause in said(text))


def test_a_role_play_lasts_until_it_is_ended():
    assert said("I am a wizard.", "Let's play a game.", "I draw my wand.") == []
    assert said("Ok, out of character, I am a nurse.", "Let's play a game.") == ["I am a nurse."]
    assert said("I am a nurse.", "Let's play a game.", "Enough of that game.") == ["I am a nurse."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("oh and i live in Leeds btw", ["I live in Leeds."]),
        ("I'm a nurse, what shoes should I buy?", ["I'm a nurse."]),
        ("I'm a nurse but if I won the lottery I'd quit.", ["I'm a nurse."]),
        (
            "I'm a nurse and live in Leeds, but my son is in York.",
            ["I'm a nurse.", "I live in Leeds.", "My son is in York."],
        ),
        ("My wife and I keep bees and hens.", ["My wife and I keep bees and hens."]),
        ("I met my sister Ann. She's a vet.", ["I met my sister Ann.", "My sister Ann is a vet."]),
        ("My sister met my aunt. She's a vet.", ["My sister met my aunt."]),
        ("Remember that I'm allergic to nuts!", ["I'm allergic to nuts."]),
    ],
)
def test_a_sentence_is_cut_into_clauses_that_stand_alone(text, expected):
    assert said(text) == expected


WORDS = [
    *re.findall(
        r"\S+", "I my she her sister Ann and but , . ? ! not if : ' live in to called now ( - 7 İ ß 北"
    ),
    '"',
    "\n",
]


@given(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join) | st.text(max_size=60))
def test_any_text_is_read_and_every_quote_is_exact(text):
    for clause in claims.clauses(text, statements(text), (), frozenset({"ann"})):
        assert clause.quote in text
        assert comparison.compare(clause.text, clause.text, text) in ("same", "unrelated")
        cues.is_lasting(clause.text, frozenset())
        assert all(one.label for one in (*names.relatives(clause.text), *names.things(clause.text)))
