"""The shipped weights, on the real default embedder."""

import pytest

from psyche.config import MemorySettings
from psyche.elpis.mood.appraiser import Appraiser
from psyche.mnemosyne.search.index_worker.embedder import Embedder

NAME = MemorySettings().embedder


@pytest.fixture(scope="module")
def embedder():
    return Embedder(NAME)


@pytest.fixture
def appraise(embedder):
    return lambda text, name=NAME: Appraiser(name).appraise(text, embedder.queries([text])[0], novelty=0.65)


def test_negation_turns_a_word_round(appraise):
    assert appraise("It's not working").valence < -0.2
    assert appraise("Not bad at all!").valence > 0.2


@pytest.mark.parametrize(
    ("text", "primary", "tiers"),
    [
        ("I'm so stressed about this deadline, I don't know how I'll finish", "stress", {"high", "critical"}),
        ("I've been offered a place in Vienna and I'm so excited!", "joy", {"high", "critical"}),
        ("Had a routine team meeting today.", "neutral", {"low"}),
    ],
)
def test_what_matters_reaches_a_high_tier(appraise, text, primary, tiers):
    appraisal = appraise(text)
    assert (appraisal.primary, appraisal.tier in tiers) == (primary, True)
    assert appraisal.secondary != primary


def test_another_embedder_gets_the_surface_alone_and_less_confidence(appraise):
    text = "I am so worried and scared about the results."
    fitted, unfitted = appraise(text), appraise(text, "someone/else")
    assert unfitted == Appraiser(NAME).appraise(text, None, 0.65)
    assert unfitted.primary == fitted.primary == "anxiety"
    assert unfitted.confidence < fitted.confidence


@pytest.mark.parametrize(
    "text", ["", "\0", "😀" * 100_000, "not " * 200_000], ids=["empty", "NUL", "emoji", "long"]
)
def test_any_text_stays_in_range(text):
    appraisal = Appraiser(NAME).appraise(text, None, 1)
    assert -1 <= appraisal.valence <= 1
    assert all(0 <= n <= 1 for n in (appraisal.arousal, appraisal.confidence, appraisal.salience))
