from datetime import date

import pytest

from psyche.dates.periods import Period, find

SATURDAY = date(2026, 3, 14)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("last Tuesday", "2026-03-10", "2026-03-10"),
        ("last Saturday", "2026-03-07", "2026-03-07"),
        ("yesterday", "2026-03-13", "2026-03-13"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("in May", "2025-05-01", "2025-05-31"),
        ("3rd of June, 2023", "2023-06-03", "2023-06-03"),
        ("2024-02-29", "2024-02-29", "2024-02-29"),
        ("the last two weeks", "2026-02-28", "2026-03-14"),
        ("past few days", "2026-03-11", "2026-03-14"),
        ("the past week", "2026-03-07", "2026-03-14"),
        ("two weeks ago", "2026-02-25", "2026-03-03"),
    ],
)
def test_a_period_is_found_and_taken_out(words, first, last):
    period, rest = find(f"lunch {words} again", SATURDAY)
    assert period == Period(date.fromisoformat(first), date.fromisoformat(last))
    assert rest.split() == ["lunch", "again"]


@pytest.mark.parametrize("text", ["May I march on?", "2023-13-45", "room 2019", "30 February"])
def test_other_words_name_no_period(text):
    assert find(text, SATURDAY) == (None, text)
