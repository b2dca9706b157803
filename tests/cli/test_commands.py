import json
import signal
import subprocess
import sys

import pytest

from tests.support.commands import psyche, psyche_json
from tests.support.terminal import query

MEMORY_KEYS = {
    "importance",
    "important",
    "appraisal",
    "mood",
    "id",
    "kind",
    "text",
    "role",
    "name",
    "pinned",
    "tags",
    "persona",
    "belief",
    "created_at",
    "source_id",
    "receipts",
}
HEAVY = {"torch", "chromadb", "llama_cpp", "sentence_transformers", "huggingface_hub", "openai"}


def test_tiny_knows_the_capital_of_france_without_the_network(tiny, hub):
    done = psyche("ask", "What is the capital of France?", "--model", tiny, model__temperature=0)
    assert (done.returncode, done.stderr, hub.requests) == (0, "", [])
    assert "Paris" in done.stdout


def test_ask_search_and_dream_share_one_memory(tiny, home):
    fact = "My cat is called Biscuit.\nShe is a tabby."
    options = {"model__name": tiny, "model__temperature": 0, "model__max_reply_tokens": 40}
    psyche_json("ask", "-", stdin=b"\xef\xbb\xbf" + fact.replace("\n", "\r\n").encode() + b"\r\n", **options)

    answer = psyche_json("ask", "--new", "What is my cat called?", **options)
    assert set(answer) == {"reply", "thought", "finish_reason", "recalled", "usage"}
    assert set(answer["usage"]) == {"prompt_tokens", "cached_tokens", "completion_tokens"}
    assert (set(answer["recalled"][0]), answer["recalled"][0]["text"]) == (MEMORY_KEYS, fact)
    assert "Biscuit" in answer["reply"]

    stored = [query(home, f"SELECT * FROM {table}") for table in ("messages", "episodes", "notes")]
    done = psyche("memory", "search", "-", "-n", 2, "--json", stdin=b"tabby\n\nWhat breed is my kitten?")
    by_word, blank, by_meaning = map(json.loads, done.stdout.splitlines())
    assert (len(by_word), blank) == (2, [])
    assert by_word[0]["text"] == by_meaning[0]["text"] == fact
    assert set(by_word[0]) == MEMORY_KEYS | {"score", "relevant"}
    assert stored == [query(home, f"SELECT * FROM {table}") for table in ("messages", "episodes", "notes")]

    dream = psyche("dream", **options)
    assert dream.stdout.startswith("I dream")
    assert query(home, "SELECT text FROM dreams") == [(dream.stdout.removesuffix("\n"),)]
    assert "Biscuit" not in home.log.read_text()


def test_a_model_with_no_thinking_mode_thinks_when_asked(tiny):
    answer = psyche_json(
        "ask", "What is 2 + 2?", model__name=tiny, model__thinking=True, model__temperature=0
    )
    assert answer["thought"]
    assert answer["reply"]
    assert "thinking>" not in answer["reply"]


def test_a_cut_reply_says_so(tiny):
    done = psyche("ask", "Tell me a story.", model__name=tiny, model__max_reply_tokens=3)
    assert "cut at the token limit" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "options", "said"),
    [
        (["ask", "Hi"], {}, "No model is chosen"),
        (["--model", "nope.gguf", "ask", "Hi"], {}, "no model file at nope.gguf"),
        (["ask", "-"], {"stdin": b"\xff\xfe"}, "not UTF-8"),
        (["ask", ""], {}, "empty"),
        (["dream"], {"model__gpu_layer": 1}, "Did you mean `model.gpu_layers`"),
        (["models", "pull", "gpt-9"], {}, "qwen3.5-4b"),
        ([], {}, "needs a terminal"),
    ],
)
def test_a_failure_goes_to_standard_error_and_exits_non_zero(arguments, options, said):
    done = psyche(*arguments, **options)
    assert (done.returncode, done.stdout) == (1, "")
    assert said in done.stderr
    assert "Traceback" not in done.stderr


def test_an_empty_mind_has_nothing_to_find_or_dream():
    assert psyche_json("memory", "search", "anything") == []
    assert psyche_json("dream") == {"dream": None, "sources": []}


def test_models_are_listed():
    assert "only for trying things out" in psyche("models", "list").stdout
    assert psyche_json("models", "list")[0]["name"] == "qwen3.5-4b"


def test_doctor_reports_each_part_and_fails_on_a_bad_model(hybrid, home, tmp_path):
    report = psyche_json("doctor", "--model", hybrid)
    assert {"model", "build", "gpu", "store", "index", "config", "data", "log", "models"} <= set(report)
    assert "8,192 tokens" in report["model"]["detail"]
    assert "CPU:" in report["build"]["detail"]
    (tmp_path / "bad.gguf").write_text("no")
    done = psyche("doctor", "--model", "bad.gguf")
    assert done.returncode == 1
    assert "! model" in done.stdout
    assert str(home.config) in done.stdout


def test_sigint_stops_ask_and_keeps_the_partial_reply(tiny, home, monkeypatch):
    monkeypatch.setenv("PSYCHE_MODEL__TEMPERATURE", "0")
    command = [sys.executable, "-m", "psyche", "ask", "Write a long story about a dragon.", "--model", tiny]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ask:
        start = ask.stdout.read(5).decode()
        ask.send_signal(signal.SIGINT)
        assert (ask.communicate()[1], ask.returncode) == (b"", 130)
    ((content, status),) = query(home, "SELECT content, status FROM messages WHERE role = 'assistant'")
    assert (content[:5], status) == (start, "interrupted")


def test_nothing_heavy_is_imported_before_the_first_frame():
    code = "import sys, psyche.cli.table, psyche.wiring, psyche.tui.app; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "textual" in modules
    assert not HEAVY & set(modules)
    assert "jsonschema" not in modules
