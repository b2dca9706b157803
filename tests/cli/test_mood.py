import json

from tests.support.commands import psyche, psyche_json


def test_appraising_reads_a_line_at_a_time_and_imports_are_appraised_as_they_are_indexed(tmp_path):
    grief = "My father died on Sunday and the house feels so empty."
    (tmp_path / "in.jsonl").write_text(json.dumps({"role": "user", "content": grief}))
    psyche("import", "in.jsonl")
    done = psyche("mood", "appraise", "-", "--json", stdin=f"{grief}\nWe won the cup!!".encode())
    again, new = map(json.loads, done.stdout.splitlines())
    assert (again["primary"], new["primary"]) == ("sadness", "joy")
    assert again["novelty"] < 0.3 < new["novelty"]

    (memory,) = psyche_json("memory", "list", "--emotion", "sadness")
    assert abs(memory["appraisal"]["valence"] - again["valence"]) < 0.25
    assert (memory["mood"], memory["importance"]) == (None, memory["appraisal"]["salience"])
    assert psyche_json("mood") == {
        "valence": 0.15,
        "arousal": 0,
        "word": "steady",
        "cause": "a quiet spell",
    }
