import json

from tests.support.commands import psyche, psyche_json
from tests.support.minds import files_holding

LINES = [
    {"id": "a", "role": "user", "content": "My locker code is zanzibar.", "created_at": "2024-05-01T12:00Z"},
    {"id": "b", "role": "assistant", "content": "Zanzibar, noted."},
    {"id": "c", "role": "user", "content": "I keep bees.", "created_at": "2025-05-01T12:00Z"},
]


def imported(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, LINES)))
    assert psyche_json("import", "in.jsonl") == {
        "added": 3,
        "skipped": 0,
        "bad": 0,
        "kept": {"messages": 3, "conversations": 1},
        "left_out": {},
    }
    return {memory["source_id"]: memory["id"] for memory in psyche_json("memory", "list")}


def test_add_pin_edit_show_and_list(tmp_path):
    ids = imported(tmp_path)
    fact = psyche_json("memory", "add", "Bees sting.")
    assert psyche("memory", "pin", fact["id"][:8], "--off").returncode == 0
    assert psyche("memory", "pin", ids["c"]).returncode == 0
    assert psyche("memory", "edit", ids["c"], "I keep wasps.").returncode == 0
    assert psyche_json("memory", "list", "--kind", "fact") == [fact | {"pinned": False}]
    assert [m["text"] for m in psyche_json("memory", "list", "--pinned")] == ["I keep wasps."]
    assert len(psyche_json("memory", "list", "--since", "2024-01-01", "--before", "2025-01-01")) == 2
    assert "imported · pinned" in psyche("memory", "show", ids["c"]).stdout
    assert "No memory has that id" in psyche("memory", "show", "zz").stderr


def test_forgetting_needs_a_yes_and_takes_the_vectors_too(home, tmp_path):
    ids = imported(tmp_path)
    assert "meaning +" in psyche("memory", "search", "locker", "--why").stdout
    assert "--yes" in psyche("memory", "forget", ids["a"]).stderr
    assert home.index.exists()
    assert psyche("memory", "forget", ids["a"], "--yes").returncode == 0
    assert files_holding(home, "anzibar") == []
    assert not home.index.exists()
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, [*LINES, LINES[2] | {"id": "d"}])))
    assert psyche("import", "in.jsonl").stdout.splitlines() == [
        "Added 1 record, skipped 3.",
        "Kept 1 message from 1 conversation.",
        "Left out:",
        "  2 records that you had forgotten",
        "  1 record that is already there",
    ]
    assert psyche("memory", "wipe").returncode == 1
    assert psyche("memory", "wipe", "--yes").returncode == 0
    assert (psyche("export").stdout, files_holding(home, "bees")) == ("", [])


def test_a_bad_line_fails_the_import_and_keeps_the_rest(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps(LINES[0]) + "\n{oops")
    done = psyche("import", "in.jsonl")
    assert (done.returncode, done.stderr) == (1, "in.jsonl, line 2: it is not one whole JSON object\n")
    assert json.loads(psyche("export").stdout.splitlines()[-1])["content"] == LINES[0]["content"]


def test_the_log_shows_a_change_and_undo_takes_it_back():
    for text in ("I live in Leeds", "I live in Leeds."):
        psyche("memory", "add", text)
    assert "learned “I live in Leeds.”, which fills out “I live in Leeds”" in psyche("memory", "log").stdout
    (last,) = psyche_json("memory", "log", "-n", 1)
    assert last.keys() == {"id", "action", "subjects", "cause", "tokens", "seconds", "created_at", "undone"}
    assert psyche("memory", "undo", last["id"][:8]).returncode == 0
    assert [memory["belief"]["status"] for memory in psyche_json("memory", "list")] == ["current"]
    assert "names no one operation" in psyche("memory", "undo", "zz").stderr


def test_tiny_learns_plain_facts_and_no_wrong_ones(tmp_path, tiny):
    texts = ("I live in Leeds.", "If I were rich I'd own a yacht. Am I a pilot?", "I moved to Oslo.")
    (tmp_path / "in.jsonl").write_text(
        "\n".join(json.dumps({"role": "user", "content": text}) for text in texts)
    )
    psyche("import", "in.jsonl")
    assert "puts in doubt" in psyche("dream", "--model", tiny).stderr
    facts = psyche_json("memory", "list", "--kind", "fact")
    assert {fact["receipts"][0]["quote"]: fact["belief"]["status"] for fact in facts} == {
        texts[0]: "doubted",
        texts[2]: "current",
    }


def test_the_next_run_starts_from_the_saved_prompt_until_something_is_forgotten(home, tiny):
    first, second = (
        psyche_json("ask", "Hello", model__name=tiny, model__max_reply_tokens=4)["usage"] for _ in range(2)
    )
    assert (first["cached_tokens"], second["cached_tokens"] >= first["prompt_tokens"]) == (0, True)
    psyche("memory", "wipe", "--yes", model__url="http://127.0.0.1:1/v1")
    assert not home.saved_prompt.exists()
