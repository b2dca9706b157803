from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.config import MoodSettings
from psyche.elpis.llama.sampling_defaults import SamplerSettings
from psyche.elpis.mood import rules as rules
from psyche.types.feelings import ADJECTIVES, Appraisal, Mood, tier

SETTINGS = MoodSettings()
share, signed = st.floats(0, 1), st.floats(-1, 1)
emotion = st.sampled_from(list(ADJECTIVES))
appraisals = st.builds(Appraisal, signed, share, share, share, share, emotion, emotion, share)
events = st.builds(rules.MoodShift.scaled, st.sampled_from(list(rules.EVENTS.values())), st.floats(-5, 50))


@given(st.lists(appraisals.map(rules.shift_for_message) | events, max_size=10), st.integers(1, 30))
def test_no_run_of_events_reaches_an_extreme_or_outlasts_an_afternoon(pulls, repeats):
    mood = rules.temperament(SETTINGS)
    for shift in filter(None, pulls * repeats):
        mood = shift.applied(mood)
    assert max(abs(mood.valence), abs(mood.arousal)) < 0.86
    assert rules.decayed(mood, timedelta(hours=3), SETTINGS).word == "steady"


def test_a_mood_goes_half_way_home_in_a_half_life_and_not_backwards():
    settings = MoodSettings(valence=-0.2, arousal=0.2, half_life_minutes=10)
    half = rules.decayed(Mood(0.6, 0.6), timedelta(minutes=10), settings)
    assert (half.valence, half.arousal) == pytest.approx((0.2, 0.4))
    assert rules.decayed(half, timedelta(days=-9), settings) == half


@pytest.mark.parametrize("primary", ["sadness", "anxiety", "stress", "anger"])
@pytest.mark.parametrize("before", [Mood(-0.5, 0.6), Mood(0.7, 0.7), Mood(0.15, 0)])
def test_distress_makes_it_warm_and_steady_from_anywhere(primary, before):
    appraisal = Appraisal(-0.9, 0.9, 0.1, 0.5, 0.8, primary, "neutral", 0.9)
    mood = rules.shift_for_distress(appraisal).applied(before)
    assert mood.word == "warm"


def test_everyday_trouble_warms_it_a_little_unless_it_was_only_guessed():
    nerves = Appraisal(-0.4, 0.6, 0.3, 0.5, 0.7, "anxiety", "neutral", 0.6)
    gentle, full = rules.shift_for_message(nerves), rules.shift_for_distress(nerves)
    assert gentle.towards == full.towards
    assert 0 < gentle.share < full.share / 2
    assert rules.shift_for_message(nerves, guessed=True) is None


def test_distress_that_was_read_as_joy_is_not_called_happy():
    appraisal = Appraisal(0.4, 0.5, 0.5, 0.5, 0.8, "joy", "hope", 0.5)
    assert rules.shift_for_distress(appraisal).cause == "you sounded troubled"


def test_arousal_focuses_sampling_valence_broadens_it_and_gloom_never_steers():
    plain = SamplerSettings(temperature=0.7, top_k=20, top_p=0.8)
    keen, glad, glum = (
        plain.biased(rules.bias(mood)) for mood in (Mood(0, 0.6), Mood(0.6, 0), Mood(-0.8, 0))
    )
    assert keen.temperature < plain.temperature - 0.1
    assert glum.top_k < plain.top_k < glad.top_k
    assert glum.top_p < plain.top_p < glad.top_p < 1
    assert rules.bias(Mood(-0.8, 0)).steering == 0


def test_salience_and_its_tiers():
    assert Appraisal(-0.2, 0.4, 0.6, 0.8, 1, "joy", "hope", 1).salience == 0.65
    assert [tier(n) for n in (0, 0.35, 0.55, 0.75, 0.76)] == ["low", "low", "medium", "high", "critical"]
