from pathlib import Path
from statistics import fmean

import pytest

from psyche.mnemosyne.english.comparison import compare
from psyche.mnemosyne.english.support import supports


@pytest.mark.parametrize(
    ("receipt", "fair", "unfair"),
    [
        ("I live in Leeds", "The user lives in Leeds.", "I live in York."),
        ("My sister Ann is a vet", "The user's sister is a vet.", "I am a vet."),
        ("I don't eat meat but I love fish", "I like fish.", "I eat meat."),
        ("I love cats but hate dogs", "I dislike dogs.", "I love dogs."),
        ("I used to smoke", "The user used to smoke.", "I smoke."),
        ("I want to run a marathon", "I hope to run a marathon.", "I ran a marathon."),
        ("I live in Leeds and work in York", "I work in York.", "I live in York."),
        ("I have two sons", "I have 2 sons.", "I have three sons."),
        ("My boss thinks I'm lazy. Do I have asthma?", "I have a boss.", "I have asthma."),
    ],
)
def test_a_receipt_supports_only_what_it_says(receipt, fair, unfair):
    assert (supports(receipt, fair), supports(receipt, unfair)) == (True, False)


def test_the_check_still_meets_its_targets_on_the_regression_set():
    lines = Path(__file__).parents[3].joinpath("benchmarks/prompts/receipts_regression.tsv").read_text()
    rows = [line.split("\t") for line in lines.splitlines()]
    accepted = {
        label: fmean(supports(receipt, fact) for its, _, receipt, fact in rows if its == label)
        for label in ("supported", "unsupported")
    }
    assert accepted["supported"] >= 0.8
    assert accepted["unsupported"] <= 0.05


@pytest.mark.parametrize(
    ("old", "new", "bearing"),
    [
        ("I live in Leeds.", "I live in Oslo.", "contradiction"),
        ("I live in Leeds.", "I don't live in Leeds anymore.", "contradiction"),
        ("I live in Leeds.", "I used to live in Oslo.", "unrelated"),
        ("I live in Leeds.", "I want to live in Oslo.", "unrelated"),
        ("I live in Leeds.", "My sister lives in Oslo.", "unrelated"),
        ("I live in Leeds.", "I moved to a new team.", "unrelated"),
        ("My sister Ann lives in Leeds.", "My sister Bea lives in Oslo.", "unrelated"),
        ("My sister Ann lives in Leeds.", "Ann lives in Oslo now.", "contradiction"),
        ("I smoke.", "I quit smoking last year.", "contradiction"),
        ("I like coffee.", "I hate coffee.", "contradiction"),
        ("I like coffee.", "I don't like iced coffee.", "unrelated"),
        ("I like coffee.", "I actually like tea.", "unrelated"),
        ("I'm 34.", "I turned 35.", "contradiction"),
        ("My favourite colour is red.", "My favourite colour is green.", "contradiction"),
        ("I work at Acme.", "I work at Globex.", "unclear"),
        ("I work at Acme.", "I work at Globex now.", "contradiction"),
        ("I work at Acme.", "I also work at Globex.", "unrelated"),
        ("I prefer short answers.", "I prefer detailed answers.", "contradiction"),
    ],
)
def test_the_rules_tell_a_contradiction_from_one_more_fact(old, new, bearing):
    assert compare(old, new, new) == bearing
