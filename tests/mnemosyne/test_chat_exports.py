"""Importing from ChatGPT and Claude. The files in `exports` are made up, in the shapes of real ones."""

import io
import json
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from psyche.mnemosyne.transfer import history_files
from psyche.types.errors import InputError
from psyche.types.messages import EVERYTHING
from tests.support.exports import CHATGPT, CLAUDE, LINE, node

EXPORTS = Path(__file__).with_name("exports")
ROOT = "00000000-0000-4000-8000-000000000000"
THINKING, TOOL = {"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "name": "search"}


def said(name, second=None, parent=None, **more):
    """A message of Claude's, whose text is its name. A name that begins with q is the user's."""
    fields = {"uuid": name, "sender": "human" if name[0] == "q" else "assistant", "text": name}
    if second is not None:
        fields["created_at"] = f"2025-01-01T10:00:{second:02}Z"
    return fields | ({"parent_message_uuid": parent} if parent else {}) | more


def claude(*messages, name="c"):
    return {"uuid": name, "name": name, "created_at": "2025-01-01T10:00:00Z", "chat_messages": messages}


def chatgpt(*messages, name="c"):
    """Takes the arguments of each node in a conversation that has no branches."""
    mapping = {str(n): node(str(n - 1), *arguments, **more) for n, (arguments, more) in enumerate(messages)}
    return {"id": name, "title": name, "create_time": 1700000000, "mapping": mapping}


def marker(*fields):
    return "\ue200" + "\ue202".join(fields) + "\ue201"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return data.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(content, name="conversations.json"):
        (path := tmp_path / "export" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


async def left_out(rig, path):
    batches = [batch async for batch in rig.mind.memory.import_file(path)]
    assert not any(batch.problems for batch in batches)
    return sum((Counter(batch.left_out) for batch in batches), Counter())


async def texts(rig):
    """The messages of each episode, by its title."""
    return {
        episode.title: [m.content for m in (await rig.mind.history.transcript(episode.id)).messages]
        for episode in await rig.mind.history.episodes("", 99)
    }


async def test_claude_gives_its_newest_branch_with_each_question_before_its_reply(rig):
    assert await left_out(rig, EXPORTS / "claude-branches.json") == {"abandoned_branch": 2}
    assert await left_out(rig, EXPORTS / "claude-order.json") == {}
    assert await texts(rig) == {
        "Allergy": ["I am allergic to almonds. Suggest a cake.", "Try a walnut cake.", "Lovely, thanks."],
        "Bread": ["How long does a rye loaf need?", "Bake it for forty minutes."],
    }


async def test_claudes_messages_are_put_in_order_however_they_are_linked(rig, file):
    first = [said("q1", 1, ROOT), said("a1", 2, "q1")]
    cases = {
        "retried": ([*first, said("a2", 3, "q1")], "q1 a2"),
        "gone back to": ([*first, said("a2", 3, "q1"), said("q2", 4, "a1")], "q1 a1 q2"),
        "newest first": ([said("a2", 3, "q1"), *reversed(first)], "q1 a2"),
        "early reply": ([*first, said("q2", 9, "a1"), said("a2", 8, "q2")], "q1 a1 q2 a2"),
        "lost parent": ([*first, said("q2", 3, "gone"), said("a2", 4, "q2")], "q1 a1 q2 a2"),
        "linked later": ([said("q1", 1), said("a1", 2), said("q2", 3), said("a2", 4, "q2")], "q1 a1 q2 a2"),
        "all at the root": ([said("q1", 1, ROOT), said("a1", 2, ROOT), said("q2", 3, ROOT)], "q1 a1 q2"),
        "a loop": ([said("q1", 1, "a1"), said("a1", 2, "q1")], "q1 a1"),
        "tied pairs": ([said("a2", 2), said("q2", 2), said("a1", 1), said("q1", 1)], "q1 a1 q2 a2"),
        "all tied": ([said("a1", 1), said("q1", 1), said("q2", 1), said("a2", 1)], "q1 a1 q2 a2"),
        "quick question": ([said("q1", 1), said("q2", 2), said("a1", 2), said("a2", 3)], "q1 a1 q2 a2"),
        "no times": ([said("q1"), said("q2"), said("a1"), said("a2")], "q1 q2 a1 a2"),
    }
    await left_out(rig, file([claude(*messages, name=name) for name, (messages, _) in cases.items()]))
    assert await texts(rig) == {name: order.split() for name, (_, order) in cases.items()}


async def test_claudes_text_counts_only_where_content_is_empty_and_the_rest_is_counted(rig, file):
    conversation = claude(
        said("q1", content=[], files=[{"file_name": "a.png"}]),
        said("a1", content=[THINKING, TOOL], text="This block is not supported on your current device yet."),
        said("q2", content=[{"type": "voice_note", "text": "Spoken"}]),
        said("a2", content=[THINKING, {"type": "text", "text": "Written"}]),
        said("q3", text=""),
    )
    counts = await left_out(rig, file([conversation, claude(name="none")]))
    assert counts == {"attachment": 1, "thinking": 2, "tool_use": 1, "empty": 1, "empty_conversation": 1}
    assert await texts(rig) == {"c": ["q1", "Spoken", "Written"]}


async def test_what_is_left_out_of_a_chatgpt_export_is_counted(rig, file):
    others = chatgpt(
        (["system", "Be brief."], {}),
        (["user", {"content_type": "image_asset_pointer"}], {"metadata": {"attachments": [{}]}}),
        (["assistant"], {"content": {"content_type": "thoughts", "thoughts": []}}),
        (["tool", "12 results"], {}),
        (["assistant", marker("image_group", "{}")], {}),
    )
    assert await left_out(rig, file([CHATGPT, others, CHATGPT | {"is_do_not_remember": True}])) == {
        "abandoned_branch": 1,
        "attachment": 2,
        "tool_use": 2,
        "thinking": 1,
        "hidden": 2,
        "empty": 1,
        "do_not_remember": 1,
    }


async def test_chatgpts_markers_become_the_words_that_they_show(rig, file):
    cite = marker("cite", "turn0search1", "turn0news2")
    replies = {
        f"Yes {cite} {cite}. And {cite} so {cite}on.": "Yes. And so on.",
        f"One.\n\n{marker('navlist', 'News', 'turn0news1')}\n\nTwo.": "One.\n\nTwo.",
        f"See {marker('url', 'the map', 'https://example.com')}.": "See [the map](https://example.com).",
        f"{marker('url', 'A map', 'turn0search0')} of {marker('entity', 'Orta')}.": "A map of Orta.",
        f"Broken{marker('entity', '[1,')}, and cut \ue200cite\ue202turn0": "Broken, and cut",
        "Old【11†source】 and 【4:0†notes.pdf】【oaicite:0】.": "Old and.",
        "  【重要】 stays  ": "  【重要】 stays  ",
    }
    question = "What is 【1†source】?"
    await left_out(rig, file([chatgpt((["user", question], {}), *((["assistant", r], {}) for r in replies))]))
    await left_out(rig, EXPORTS / "chatgpt-markers.json")
    assert await texts(rig) == {
        "c": [question, *replies.values()],
        "Where could I go walking?": ["Where could I go walking?", "Try Lake Orta in May."],
    }


async def test_a_role_may_be_in_capitals_and_a_missing_one_is_named(rig, file):
    shouted = said("q", sender=" HUMAN", text="", content=[{"type": "Text", "text": "Hi"}])
    nameless = chatgpt((["user", "Hi"], {"author": {}}))
    export = [claude(shouted, name="Claude"), chatgpt((["User ", "Hi"], {}), name="ChatGPT"), nameless]
    _, _, problems = await rig.import_file(file(export))
    assert problems == ["conversations.json, item 3: a message has no `role`. Export it again"]
    assert await texts(rig) == {"Claude": ["Hi"], "ChatGPT": ["Hi"]}


async def test_messages_keep_the_ids_that_earlier_versions_gave_them(rig, file):
    """Those ids are what stops a second import from repeating a message, or undoing a forget."""
    early = said("a", 1, "q", content=[{"type": "voice_note", "text": "Spoken"}])
    path = file(
        [*json.loads((EXPORTS / "chatgpt-markers.json").read_text()), claude(said("q", 2, ROOT), early)]
    )
    await left_out(rig, path)
    ids = {memory.text: memory.id for memory in await rig.mind.memory.latest(EVERYTHING)}
    assert ids["Try Lake Orta in May."] == "4dd1d620-88d7-5eb8-b37a-b9e156682f18"
    assert ids["Spoken"] == "8ae5c76d-5272-554a-81b7-5f2c75911471"
    await rig.mind.memory.forget([ids["Try Lake Orta in May."]])
    assert await left_out(rig, path) == {"already_there": 3, "forgotten": 1}


async def test_a_zip_inside_a_zip_is_read_but_one_that_was_uploaded_is_not(rig, file):
    assert await rig.import_file(EXPORTS / "chatgpt-nested.zip") == (2, 0, [])
    upload = zipped({"training.jsonl": LINE})
    export = zipped({"conversations.json": [CHATGPT], "file-1-data.zip": upload, "file-2.zip": b"broken"})
    assert (await left_out(rig, file(zipped({"any name.zip": export}), "a.zip")))["other_zip"] == 2
    portal = zipped({"Conversations_1.zip": export, "Files_1.zip": upload, "__MACOSX/._a.zip": b""})
    assert await rig.import_file(file(portal, "a.zip")) == (0, 2, [])


async def test_a_manifest_leads_to_its_zips_and_names_those_that_are_missing(rig, file):
    names = ("conversations-000.zip", "conversations-001.zip", "projects-000.zip")
    listed = [{"category": name.split("-")[0], "filename": name} for name in names]
    manifest = file({"data_files": listed}, "manifest-1.json")
    with pytest.raises(InputError, match=r"Download conversations-000\.zip, conversations-001\.zip from"):
        await rig.import_file(manifest)

    file(zipped({"conversations.json": [CLAUDE]}), names[0])
    file(zipped({"projects/data.jsonl": LINE}), names[2])
    added, _, (problem,) = await rig.import_file(manifest.parent)
    assert (added, problem.startswith("conversations-001.zip: the manifest lists it")) == (2, True)

    file(zipped({"conversations.json": [claude(said("q")), 5]}), "conversations-001 (1).zip")
    problem = "conversations-001 (1).zip/conversations.json, item 2: it is not a JSON object"
    assert await rig.import_file(manifest) == (1, 2, [problem])


async def test_zips_past_a_limit_or_damaged_are_refused_with_the_cause(rig, file, monkeypatch):
    monkeypatch.setattr(history_files, "MAX_UNPACKED_BYTES", 15 * 10**6)
    export = zipped({"conversations.json": [CLAUDE]})
    three_deep = zipped({"a.zip": zipped({"b.zip": export})})
    zeros = bytes(11 * 10**6)
    for cause, content in {
        "nested more than 3 deep. Unzip it": {"c.zip": three_deep},
        "more than 100 zips": {f"{number}.zip": export for number in range(101)},
        "more than 100 times its size": {"a.zip": zeros},
        "GB of zips inside zips": {"a.zip": zeros, "b.zip": zeros},
        r"b\.zip in .* cannot be read.*download it again": {"a.zip": export, "b.zip": export[:-30]},
    }.items():
        with pytest.raises(InputError, match=cause):
            await rig.import_file(file(zipped(content), "export.zip"))
    assert await rig.import_file(file(three_deep, "export.zip")) == (2, 0, [])
