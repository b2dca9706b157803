"""Properties that must hold in every zone, across summer time and at the ends of months."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise
from typing import get_args

import vobject
from hypothesis import given
from hypothesis import strategies as st

from psyche.cli.ics import calendar
from psyche.dates.reading import when_of
from psyche.dates.recurrence import local, occurrences
from psyche.types.agenda import AgendaEntry, Repeat, When

ZONES = st.sampled_from(
    ["Europe/London", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "Pacific/Kiritimati", "UTC"]
)
DAYS = st.dates(date(2026, 1, 1), date(2034, 1, 1)) | st.sampled_from([date(2028, 2, 29), date(2027, 1, 31)])
HOURS = st.builds(time, st.integers(4, 23), st.sampled_from([0, 30]))
REPEATS = st.sampled_from(get_args(Repeat))


def first(count, when, since):
    return list(islice(occurrences(when, since), count))


@given(ZONES, ZONES, DAYS, HOURS, REPEATS)
def test_a_repeat_keeps_its_hour_through_summer_time_and_travel(zone, home, away, day, hour, repeat):
    zone(home)
    when = When(local(day, hour), all_day=False, repeat=repeat)
    zone(away)
    starts = [one.starts_at for one in first(30, when, day)]
    assert {start.astimezone().time() for start in starts} == {hour}
    assert all(one < other for one, other in pairwise(starts))


@given(ZONES, ZONES, DAYS, HOURS)
def test_a_single_event_keeps_its_instant_and_a_whole_day_keeps_its_date(zone, home, away, day, hour):
    zone(home)
    timed, all_day = When(local(day, hour), all_day=False), When(local(day, time()), all_day=True)
    zone(away)
    assert first(2, timed, day - timedelta(2))[0].starts_at == timed.starts_at
    assert [one.first_day for one in first(2, all_day, day)] == [day]


@given(DAYS, REPEATS, st.integers(0, 900))
def test_starting_later_skips_no_occurrence(zone, day, repeat, later):
    when, since = When(local(day, time(9)), all_day=False, repeat=repeat), day + timedelta(later)
    expected = next(one for one in occurrences(when, day) if one.first_day >= since)
    assert first(1, when, since) == [expected]


@given(ZONES, DAYS, HOURS, st.integers(4, 23))
def test_tomorrow_is_the_next_date_wherever_it_is_said(zone, home, day, said, hour):
    zone(home)
    when = when_of(f"tomorrow at {hour:02}:00", local(day, said).astimezone(UTC))
    assert (when.first_day, when.starts_at.astimezone().hour % 12) == (day + timedelta(1), hour % 12)


@given(DAYS, HOURS, REPEATS, st.integers(0, 400))
def test_another_calendar_program_finds_the_same_occurrences(zone, day, hour, repeat, later):
    ours = first(14, When(local(day, hour), all_day=False, repeat=repeat), day + timedelta(later))
    entry = AgendaEntry("id", "reminder", "pills", ours[0], done=False, receipts=())
    event = vobject.readOne(calendar([entry], datetime.now(UTC)).decode()).vevent
    assert list(islice(event.getrruleset(), 14)) == [one.starts_at.replace(tzinfo=None) for one in ours]


def test_a_calendar_keeps_text_as_text(zone):
    text = "tea; cake, \\n and\nEND:VEVENT " + "é" * 90
    when = When(local(date(2026, 7, 1), time()), all_day=True, days=3)
    entry = AgendaEntry("id", "event", text, when, done=False, receipts=())
    (event,) = vobject.readOne(calendar([entry], datetime.now(UTC)).decode()).vevent_list
    assert (event.summary.value, event.dtend.value) == (text, date(2026, 7, 4))
