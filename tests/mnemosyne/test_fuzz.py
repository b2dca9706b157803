"""Whatever a file holds, an import reports it or takes it, and the store still reads."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from psyche.messages import EVERYTHING

JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


async def test_a_damaged_export(rig, tmp_path):
    await rig.tell("My sister Ann lives in Leeds. I want to learn Welsh.", "Ann lives in Oslo now.")
    await rig.mind.beliefs.answer((await rig.fact("Oslo")).id, agreed=True)
    records = [json.loads(line) for line in await rig.exported()]

    @settings(suppress_health_check=list(HealthCheck), max_examples=100)
    @given(st.lists(st.tuples(st.integers(0, len(records) - 1), st.integers(0, 20), JUNK), max_size=6))
    def damage(changes):
        damaged = [dict(record) for record in records]
        for row, column, value in changes:
            keys = list(damaged[row])
            damaged[row][keys[column % len(keys)]] = value
        files.append("\n".join(map(json.dumps, damaged)))

    files = []
    damage()
    for text in files:
        (tmp_path / "damaged.jsonl").write_text(text)
        await rig.mind.memory.wipe()
        added, skipped, problems = await rig.bring_in(tmp_path / "damaged.jsonl")
        assert added + skipped + len(problems) == len(records)
        await rig.mind.dream()
        await rig.mind.beliefs.portrait()
        await rig.mind.beliefs.log(99)
        await rig.mind.memory.search("Where does my sister live?", 5)
        assert await rig.mind.memory.latest(EVERYTHING)
