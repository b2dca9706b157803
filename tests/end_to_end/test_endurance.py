"""Short runs of what `make endure` does at length."""

from benchmarks.kills import survive
from benchmarks.soak import endure


async def test_what_was_acknowledged_outlives_any_process(home, tiny):
    _, acknowledged, faults = await survive(home, str(tiny), kills=6, seed=1)
    assert (acknowledged > 0, faults) == (True, [])


def test_one_round_of_hard_use_leaves_no_fault(home, tiny):
    counts, _, faults = endure(home, str(tiny), minutes=0, seed=1)
    assert faults == []
    assert all(counts[name] for name in ("compactions", "dreams", "messages from the second client"))
