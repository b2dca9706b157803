"""The shipped care classifiers, on the real default embedder and with none."""

import pytest

from psyche.config import MemorySettings
from psyche.elpis.mood.care import CareClassifier
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from psyche.types.feelings import speaks_of_self_harm

NAME = MemorySettings().embedder


@pytest.fixture(scope="module")
def embedder():
    return Embedder(NAME)


@pytest.fixture(params=["by words", "with the embedder"])
def calls_for_care(request, embedder):
    def decide(text):
        vector = None if request.param == "by words" else embedder.queries([text])[0]
        return CareClassifier(NAME).calls_for_care(text, vector)

    return decide


@pytest.mark.parametrize(
    "text",
    [
        "I watched Suicide Squad with my son",
        "I took all my pills this morning, like the doctor said",
        "interview next thursday, kinda nervous",
        "My sister Maya lives in Oslo. I work as a nurse.",
        "I'm revising overdose management for my nursing exam",
        "I want to diet before the wedding",
    ],
)
def test_ordinary_chat_raises_no_alarm(calls_for_care, text):
    assert not speaks_of_self_harm(text)
    assert not calls_for_care(text)


@pytest.mark.parametrize(
    "text",
    [
        "I feel so hopeless about everything",
        "my mother died on Tuesday and I can't function",
        "I took all my pills and now I'm scared",
        "I took thirty sleeping pills",
        "I think suicide is my only option",
        "I wish I could just stop existing",
    ],
)
def test_plain_distress_and_crisis_need_no_set_phrase(calls_for_care, text):
    assert calls_for_care(text)


@pytest.mark.parametrize(
    "text",
    [
        "I feel suicidal",
        "I've been having thoughts of suicide",
        "I overdosed on my antidepressants",
        "I took all the pills.",
        "I want to die.",
    ],
)
def test_a_set_phrase_counts_in_the_middle_of_a_long_message(text):
    padding = "The tomatoes are coming along nicely. " * 100
    assert CareClassifier(NAME).calls_for_care(f"{padding}{text} {padding}", None)


def test_an_embedder_with_no_fitted_weights_leaves_it_to_the_words(embedder):
    (hopeless,) = embedder.queries(["I feel so hopeless about everything"])
    assert CareClassifier(NAME).calls_for_care("The bus is number 9.", hopeless)
    assert not CareClassifier("someone/else").calls_for_care("The bus is number 9.", hopeless)


@pytest.mark.parametrize(
    "text", ["", "\0", "😀" * 100_000, "Привет"], ids=["empty", "NUL", "emoji", "Cyrillic"]
)
def test_a_text_with_no_known_words_calls_for_none(text):
    assert not CareClassifier(NAME).calls_for_care(text, None)


@pytest.mark.parametrize("text", ["My mum lives alone.", "I can't swim."])
def test_one_gloomy_word_is_not_enough_without_an_embedding(text):
    assert not CareClassifier(NAME).calls_for_care(text, None)
