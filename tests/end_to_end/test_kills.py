from benchmarks.kills import survive


async def test_what_was_acknowledged_outlives_any_process(home, tiny):
    _, acknowledged, faults = await survive(home, str(tiny), kills=6, seed=1)
    assert (acknowledged > 0, faults) == (True, [])
