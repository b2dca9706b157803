import pytest

from psyche.elpis.llama.threads import AdaptiveThreads, Clocks


def counts(most, *intervals):
    readings = [Clocks(0, 0, 0)]
    for interval in intervals:
        readings.append(Clocks(*map(sum, zip(readings[-1], interval, strict=True))))
    threads = AdaptiveThreads(most, iter(readings).__next__)
    return [threads.count() for _ in intervals]


def test_it_gives_way_to_a_busy_program_and_comes_back():
    assert counts(2, (1, 2, 0), (1, 1.2, 0), (1, 1, 0), (1, 1, 1)) == [2, 1, 1, 2]


@pytest.mark.parametrize(
    "interval",
    [(1, 3.7, 0), (1, 4, 3), (0.1, 0.1, 0), (60, 0.1, 0)],
    ids=["light work", "spare processors", "too short to tell", "while it rested"],
)
def test_other_load_costs_no_thread(interval):
    assert counts(4, interval) == [4]


def test_one_thread_is_always_left():
    assert counts(8, (1, 0.4, 0)) == [1]
