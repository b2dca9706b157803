import os
import subprocess
import sys

from tests.support.commands import psyche, psyche_json
from tests.support.pdfs import write_pdf


def test_documents_are_added_searched_and_removed(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "Vet.md").write_text("# Jabs\nBiscuit's booster is due in June.")
    write_pdf(notes / "scan.pdf", "")
    assert psyche("documents", "add", "").returncode == 2
    done = psyche("documents", "add", "notes")
    assert (done.returncode, done.stdout) == (0, f"{notes} · 1 file, 1 passage\n")
    assert f"Not read: {notes / 'scan.pdf'}. It is a scan" in done.stderr

    (notes / "Tax.md").write_text("File the return before February.")
    hit, _ = psyche_json("memory", "search", "when is the dog's vaccination?")
    place = [hit[key] for key in ("kind", "path", "heading", "line")]
    assert place == ["document", str(notes / "Vet.md"), "Jabs", 2]
    assert psyche_json("documents", "list") == [{"path": str(notes), "files": 2, "passages": 2}]
    assert psyche("documents", "remove", "notes").returncode == 0
    assert psyche_json("memory", "list", "--kind", "document") == []


def test_ask_joins_bare_words_and_attaches_files_and_standard_input(server, tmp_path):
    (tmp_path / "a.md").write_text("Kites.")
    remote = {"model__url": server.url, "model__name": "first", "memory__enabled": False}
    done = psyche("ask", "what", "is", "5", "-", "3", "--file", "a.md", "-", stdin=b"Drums.\n", **remote)
    assert (done.returncode, done.stderr) == (0, "")
    assert server.requests[-1]["messages"][-1]["content"].endswith(
        'what is 5 - 3\n\nThe file "a.md":\n```\nKites.\n```\n\nThe file "standard input":\n```\nDrums.\n```'
    )
    assert "b.md cannot be attached: No such file" in psyche("ask", "hi", "--file", "b.md", **remote).stderr
    (tmp_path / "b.md").write_text("Drums.")
    assert "Not attached: b.md." in psyche("ask", "compare", "--file", "a.md", "b.md", **remote).stderr


def test_ask_leaves_standard_input_for_the_loop_that_it_is_in_and_says_so(server):
    settings = {"MODEL__URL": server.url, "MODEL__NAME": "first", "MEMORY__ENABLED": "false"}
    done = subprocess.run(
        ["sh", "-c", '"$0" -m psyche ask summarise >/dev/null; cat', sys.executable],
        input="The next line.",
        env=os.environ | {f"PSYCHE_{key}": value for key, value in settings.items()},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "The next line."
    assert "add - after the message" in done.stderr
