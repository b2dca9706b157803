from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.dates.ageing import end_of_state, explanation
from psyche.dates.reading import when_of
from psyche.dates.wording import when_in_words
from psyche.mnemosyne.agenda.spotting import spot

pytestmark = pytest.mark.usefixtures("zone")

FRIDAY = "2026-11-06 18:15"


def at(text):
    return datetime.fromisoformat(text).astimezone()


@pytest.mark.parametrize(
    ("said_at", "words", "meant"),
    [
        (FRIDAY, "next thursday at 10", "Thursday 12 Nov 2026, at 10 am"),
        (FRIDAY, "on the 18th at 3pm", "Wednesday 18 Nov 2026, at 3 pm"),
        (FRIDAY, "the 2nd", "Wednesday 2 Dec 2026"),
        (FRIDAY, "tmrw at half 2", "Saturday 7 Nov 2026, at 2:30 pm"),
        (FRIDAY, "wensday evening at 7", "Wednesday 11 Nov 2026, at 7 pm"),
        (FRIDAY, "monday at ten to four", "Monday 9 Nov 2026, at 3:50 pm"),
        (FRIDAY, "monday at 8", "Monday 9 Nov 2026, at 8 am (unsure)"),
        (FRIDAY, "at 8", "Friday 6 Nov 2026, at 8 pm"),
        (FRIDAY, "at 3", "Saturday 7 Nov 2026, at 3 pm"),
        (FRIDAY, "in 20 mins", "Friday 6 Nov 2026, at 6:35 pm"),
        (FRIDAY, "a week on monday", "Monday 16 Nov 2026"),
        (FRIDAY, "March twenty-first", "Sunday 21 Mar 2027"),
        (FRIDAY, "3-7 dec", "Thursday 3 Dec 2026 to Monday 7 Dec 2026"),
        (FRIDAY, "from tuesday to monday", "Tuesday 10 Nov 2026 to Monday 16 Nov 2026"),
        (FRIDAY, "the last friday of january", "Friday 29 Jan 2027"),
        (FRIDAY, "on 25/12", "Friday 25 Dec 2026"),
        (FRIDAY, "on 3/12", "Thursday 3 Dec 2026 (unsure)"),
        (FRIDAY, "tuesday 18 november", "Wednesday 18 Nov 2026 (unsure)"),
        (FRIDAY, "2027-01-05 14:30", "Tuesday 5 Jan 2027, at 2:30 pm"),
        (FRIDAY, "2027-01-05T14:30", "Tuesday 5 Jan 2027, at 2:30 pm"),
        (FRIDAY, "every weekday at 7am", "Monday 9 Nov 2026, at 7 am, on weekdays"),
        (FRIDAY, "every other tuesday", "Tuesday 10 Nov 2026, fortnightly"),
        (FRIDAY, "the 1st of every month", "Tuesday 1 Dec 2026, monthly"),
        (FRIDAY, "moved from monday to thursday", "Thursday 12 Nov 2026"),
        (FRIDAY, "friday", "Friday 13 Nov 2026 (unsure)"),
        (FRIDAY, "29 February", "Tuesday 29 Feb 2028"),
        ("2026-11-02 12:00", "next friday", "Friday 13 Nov 2026 (unsure)"),
        ("2026-11-07 00:30", "tomorrow", "Saturday 7 Nov 2026 (unsure)"),
    ],
)
def test_words_are_counted_from_when_they_were_said(said_at, words, meant):
    assert when_in_words(when_of(words, at(said_at))) == meant


@pytest.mark.parametrize(
    "words",
    [
        "31 June",
        "I sat in the sun",
        "it may be 1/2 done",
        "open 24/7",
        "at 43",
        "first time I've laughed in a week",
        "havent slept in 3 days",
    ],
)
def test_words_that_name_no_day_give_none(words):
    assert when_of(words, at(FRIDAY)) is None


def test_an_hour_is_kept_across_summer_time_and_a_delay_is_kept_in_real_hours():
    eve = at("2026-10-24 23:00")
    assert when_of("tomorrow at 9am", eve).starts_at.isoformat() == "2026-10-25T09:00:00+00:00"
    assert when_of("in 5 hours", eve).starts_at.isoformat() == "2026-10-25T03:00:00+00:00"
    assert (
        when_of("29 March at 1:30am", at("2026-03-01")).starts_at.isoformat() == "2026-03-29T02:30:00+01:00"
    )


@pytest.mark.parametrize(
    ("sentence", "end"),
    [
        ("physio says no running for six weeks", date(2026, 12, 18)),
        ("I'm not drinking until Christmas.", date(2026, 12, 25)),
        ("I have been vegan for 3 weeks", None),
        ("I've lived here for six months", None),
    ],
)
def test_a_state_ends_only_if_its_length_lies_ahead(sentence, end):
    assert end_of_state(sentence, at(FRIDAY)) == end


def test_old_words_are_explained_in_terms_that_hold_on_any_day():
    assert explanation("my test is tomorrow", at(FRIDAY)) == ' "tomorrow" meant Saturday 7 Nov 2026.'
    assert explanation("I'm 34.", at(FRIDAY)) == " Aged 34 then means born about 1992."
    assert explanation("I'm 5 minutes away", at(FRIDAY)) == ""


WORDS = """remind me to on at the 31st 0th 99 00 2 29 feb june next every friday last of in years 999 a weeks
: / - . , pm 24:61 for until 1900-01-01 2199-12-31 ago tomorrow fifth twentieth İ \u017funday ٣"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9), st.sampled_from(["", " ", " "]))
def test_no_jumble_of_date_words_makes_reading_fail(words, joiner):
    text = joiner.join(words)
    assert all(one.text and one.when.days >= 1 for one in spot(text, at(FRIDAY)))
    assert explanation(text, at(FRIDAY)).count("meant") <= 2
