import json

from tests.support.commands import psyche
from tests.support.remote import free_port
from tests.support.server import calls

CHECKS = ["model", "layers", "chat", "cache", "thinking", "tools", "recall", "speed", "learning"]


def test_tiny_is_tried_and_its_weaknesses_are_named_without_touching_the_home(tiny, home, tmp_path):
    done = psyche(
        "models", "check", tiny, "--json", model__temperature=0, environment={"TMPDIR": str(tmp_path)}
    )
    report = json.loads(done.stdout)
    assert (done.returncode, list(report)) == (1, CHECKS)
    assert all(report[check]["ok"] for check in ("model", "chat", "cache"))
    assert not report["learning"]["ok"]
    assert "Try a larger model" in report["learning"]["detail"]
    assert str(tiny.parent) not in done.stdout
    assert not home.database.exists()
    assert not list(tmp_path.glob("psyche-check-*"))


def test_a_scripted_server_passes_what_it_does_rightly_and_fails_the_rest(server):
    server.scripts += [
        ["Lyon."],
        ["Tall."],
        ["Calm."],
        [{"reasoning": "17 - 5"}, "12"],
        calls(("read_file", {"path": "locker.txt"})),
        ["It is 4817."],
        ["Nice."],
        ["Biscuit."],
    ]
    report = json.loads(psyche("models", "check", "--json", model__url=server.url).stdout)
    assert [check for check in CHECKS if not report[check]["ok"]] == ["chat", "learning"]
    assert '"Lyon."' in report["chat"]["detail"]
    assert "4817" in server.requests[5]["messages"][-1]["content"]


def test_a_model_that_cannot_load_ends_the_check_and_its_place_is_not_named(tmp_path):
    (broken := tmp_path / "my diary" / "broken.gguf").parent.mkdir()
    broken.write_text("not a model")
    port = free_port()
    for settings, private in [
        ({"model__name": broken}, "diary"),
        ({"model__url": f"http://127.0.0.1:{port}/v1"}, str(port)),
    ]:
        done = psyche("models", "check", **settings)
        assert (done.returncode, done.stdout[:7], done.stdout.count("\n")) == (1, "! model", 1)
        assert private not in done.stdout
