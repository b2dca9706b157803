import json
import zipfile
from contextlib import aclosing, closing
from datetime import UTC, datetime

import pytest

from psyche.home import Home
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.transfer import json_items
from psyche.mnemosyne.transfer.export_rows import TYPES
from psyche.types.calls import ToolResult
from psyche.types.completions import Completion, Turn
from psyche.types.errors import InputError
from psyche.types.messages import EVERYTHING, Attachment, Summary
from tests.support.exports import CHATGPT, CLAUDE, LINE
from tests.support.minds import Rig, files_holding
from tests.support.scripted import call


@pytest.fixture
def file(tmp_path):
    def write(*lines, name="history.jsonl"):
        texts = (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(texts))
        return tmp_path / name

    return write


async def conversation(rig):
    (episode,) = await rig.mind.history.episodes("", 9)
    return episode, (await rig.mind.history.transcript(episode.id)).messages


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: f"\r\n{text}\r\n\r\n".encode("utf-8-sig"),
        lambda text: f"[\n {text}\n]".encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text), indent=2).encode(),
        lambda text: f"[]\n{text}".encode(),
    ],
    ids=["clean", "from Windows", "an array", "indented", "after an empty array"],
)
async def test_the_simplest_line_however_it_was_saved(rig, tmp_path, saved):
    (tmp_path / "in").write_bytes(saved(json.dumps(LINE, ensure_ascii=False)))
    assert await rig.import_file(tmp_path / "in") == (1, 0, [])
    (memory,) = await rig.mind.memory.latest(EVERYTHING)
    assert (memory.source_id, memory.name, memory.text) == ("a1", "Zoë", "I keep bees.")
    assert memory.created_at == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
    assert await rig.mind.open_episode() == rig.episode
    assert await rig.mind.history.prompts(5) == []


@pytest.mark.parametrize("export", [CHATGPT, CLAUDE], ids=["ChatGPT", "Claude"])
async def test_an_export_gives_the_same_as_a_file_a_folder_or_a_zip(rig, file, tmp_path, export):
    path = file(
        [export, CHATGPT | {"id": "c3", "is_do_not_remember": True}], name="out/conversations-001.json"
    )
    with zipfile.ZipFile(tmp_path / "out.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, "Export/conversations.json")
        archive.writestr("__MACOSX/Export/._conversations.json", b"\0\5")
    assert await rig.import_file(tmp_path / "out.zip") == (2, 0, [])
    assert await rig.import_file(path) == await rig.import_file(path.parent) == (0, 2, [])
    episode, messages = await conversation(rig)
    assert episode.title == "Bees"
    assert [(m.role, m.content) for m in messages] == [("user", "I keep bees."), ("assistant", "How many?")]
    assert messages[1].created_at.timestamp() == 1700000000.5


async def test_bad_records_are_reported_by_place_and_the_rest_are_kept(rig, file):
    bad = [
        "{oops",
        "[" * 100_000,
        '"text"',
        {"role": "user"},
        LINE | {"created_at": "20240102"},
        {"type": "x"},
    ]
    added, _, problems = await rig.import_file(file(LINE, *bad, r'{"role": "user", "content": "\ud800"}'))
    assert added == 2
    assert [problem.split(":")[0] for problem in problems] == [
        f"history.jsonl, line {n}" for n in range(2, 8)
    ]
    assert "`content`" in problems[3]
    assert "2026-03-14T09:30:00Z" in problems[4]


async def test_an_export_that_is_cut_off_keeps_its_whole_conversations(rig, file):
    added, _, (problem,) = await rig.import_file(file(json.dumps([CLAUDE, CHATGPT])[:-50]))
    assert added == 2
    assert "item 2" in problem


@pytest.mark.parametrize(
    ("item", "cause"), [("[" * 10**6, "50 deep"), (str([0] * 10**5), "MB")], ids=["deep", "large"]
)
async def test_an_item_past_a_limit_is_refused(rig, file, monkeypatch, item, cause):
    monkeypatch.setattr(json_items, "MAX_ITEM_BYTES", 10**5)
    added, _, (problem,) = await rig.import_file(file(f"[{json.dumps(LINE)}, {item}]"))
    assert (added, "item 2" in problem, cause in problem) == (1, True, True)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
async def test_a_zip_whose_contents_are_damaged_says_so(rig, tmp_path, compression):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", compression) as archive:
        archive.writestr("conversations.json", json.dumps([CHATGPT]))
    data = path.read_bytes()
    path.write_bytes(data[:48] + b"\xff" * 20 + data[68:])
    with pytest.raises(InputError, match=r"cannot be read: (?!None).*download it again"):
        await rig.import_file(path)


async def test_a_blank_message_in_an_export_is_not_dreamt_on(rig, file):
    await rig.tell("I keep bees.", "I fell off a ladder on Sunday, and it still hurts.")
    lines = [line.replace("I keep bees.", " ") for line in await rig.exported()]
    await rig.mind.memory.wipe()
    await rig.import_file(file(*lines))
    assert [source.text[:6] for source in (await rig.mind.dream()).sources] == ["I fell"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl", json.dumps(LINE).encode("utf-16"), "not UTF-8"),
        ("a.zip", b"PK\3\4", "download it again"),
        ("chat.html", b"<html>", "Give the export's zip"),
    ],
)
async def test_a_file_that_cannot_be_read_says_why(rig, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        await rig.import_file(tmp_path / name)


async def test_a_stray_tag_on_the_first_line_costs_only_that_line(rig, tmp_path):
    (tmp_path / "a.jsonl").write_text(f"<pre>\n{json.dumps(LINE)}\n")
    added, _, problems = await rig.import_file(tmp_path / "a.jsonl")
    assert (added, problems) == (1, ["a.jsonl, line 1: it is not one whole JSON object"])


async def test_an_interrupted_import_resumes_and_keeps_lines_that_are_alike(rig, file):
    path = file(*[{"role": "user", "content": "ok"}] * 500)
    async with aclosing(rig.mind.memory.import_file(path)) as batches:
        first = await anext(batches)
    assert 0 < first.done < first.total
    rig.pass_time(days=1)
    assert await rig.import_file(path) == (500 - first.added, first.added, [])


async def test_files_of_bare_lines_are_episodes_of_their_own_and_may_grow(rig, file):
    def lines(*texts):
        return file(*({"role": "user", "content": text, "type": "text"} for text in texts))

    assert (
        await rig.import_file(lines("One?", "yes"))
        == await rig.import_file(lines("Two?", "yes"))
        == (2, 0, [])
    )
    assert await rig.import_file(lines("One?", "yes", "more")) == (1, 2, [])
    assert len(await rig.mind.history.episodes("", 9)) == 2


async def test_time_orders_an_episode_and_the_file_breaks_ties(rig, file):
    days = {"d": 3, "b": 2, "c": 2, "a": 1}
    await rig.import_file(
        file(*({"role": "user", "content": t, "created_at": f"2026-01-0{n}"} for t, n in days.items()))
    )
    assert [message.content for message in (await conversation(rig))[1]] == list("abcd")


async def test_export_then_import_loses_nothing(rig, file, tmp_path):
    await rig.import_file(file(LINE, {"role": "user", "content": "Forget me"}))
    await rig.mind.memory.forget([(await rig.mind.memory.search("forget", 1))[0].excerpt.memory.id])
    rig.backend.replies.append(["Looking.", request := call("search", pattern="\u2028é")])
    await rig.say("Do I keep bees? It is important.")
    await rig.mind.report(request.call.id, ToolResult("ok", "one", "line", 0.25))
    await rig.mind.memory.add("A fact", pinned=True)
    await rig.mind.send(
        rig.episode,
        "My sister Ann lives in Leeds. Four words were pasted",
        "test",
        (),
        ["Four words were pasted"],
    )
    await rig.mind.send(rig.episode, "I live in Oslo now.", "test")
    await rig.mind.dream()
    await rig.mind.beliefs.review((await rig.fact("Oslo")).id, agreed=True)
    await rig.mind.beliefs.set_in_profile((await rig.fact("A fact")).id, shown=False)
    summarised = rig.episode
    rig.store.summaries.add(Summary(rig.episode, 2, "Bees.", rig.now), [rig.messages[0].id])
    await rig.new_episode()
    await rig.say("Hello. My interview is tomorrow at 10.")
    await rig.mind.send(rig.episode, "Oops", "test", [Attachment("a.txt", "text")])
    await rig.mind.discard_last(rig.episode)
    _ = [event async for event in rig.mind.complete(Completion((Turn("user", "Hi"),), "api"))]
    await rig.settle()  # Or the work that follows that turn would write the summary that is to stay owed.
    rig.store.summaries.owe_again([rig.store.messages.between(summarised, 0)[0].id])
    await rig.mind.memory.add_for_agent("Noted by an agent", 0.5, ["tag"])
    entity_id = rig.store.entities.followed()[0].id
    await rig.mind.people.rename(entity_id, "Nan")
    await rig.mind.people.set_rejected(entity_id, rejected=True)
    (note := tmp_path / "note.md").write_text("# Hives\nTwo are painted blue.")
    await rig.follow(note)
    await rig.new_episode()
    await rig.say("Too long for the window. " * 2000)
    lines = await rig.exported()
    assert {json.loads(line).get("type", "message") for line in lines} == TYPES.keys()

    (other := Home.at(tmp_path / "other")).create()
    async with Rig(other) as copy:
        await copy.mind.memory.wipe()
        assert await copy.import_file(file(*lines)) == (len(lines), 0, [])
        assert await copy.exported() == lines
        assert await copy.mind.memory.latest(EVERYTHING) == await rig.mind.memory.latest(EVERYTHING)
        assert await copy.mind.beliefs.report() == await rig.mind.beliefs.report()
        assert len(await copy.mind.memory.search("bees", 9)) == len(await rig.mind.memory.search("bees", 9))
    assert await rig.import_file(file(*lines)) == (0, len(lines), [])


def test_every_column_is_exported_or_can_be_rebuilt():
    with closing(Database(None)) as database:
        columns = database.column(
            """SELECT t.name || '.' || c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
               WHERE t.type = 'table' AND t.name NOT GLOB 'passage*' AND t.name NOT GLOB 'statement*'
               AND t.name NOT IN ('sqlite_sequence', 'vectors', 'speakers', 'records')
               AND t.name NOT IN ('document_files', 'document_index') AND t.name NOT GLOB 'document_words*'
               AND t.name NOT IN ('exams', 'greetings', 'unfinished_erasures')"""
        )
    exported = {f"{shape.table}.{name}" for shape in TYPES.values() for name in shape.model_fields}
    assert set(columns) - exported == {"messages.streaming"}


async def test_an_old_export_does_not_bring_back_what_was_learned_from_a_forgotten_message(rig, file):
    await rig.tell("My sister Zenobia lives in Zanzibar. I want to learn the zither.", "I keep bees.")
    lines = await rig.exported()
    await rig.mind.memory.forget([(await rig.fact("Zenobia")).receipts[0].message_id])
    assert await rig.import_file(file(*lines)) == (0, len(lines), [])
    kept = "".join(await rig.exported())
    assert not any(word in kept for word in ("Zenobia", "Zanzibar", "zither"))


@pytest.mark.parametrize("imported_by_format_1", [False, True])
async def test_what_was_forgotten_stays_so_in_another_time_zone(rig, file, zone, imported_by_format_1):
    def lines(suffix=""):
        return [{"role": "user", "content": "Zanzibar.", "created_at": f"2026-01-14T09:00:00{suffix}"}]

    # In London's winter, a time in UTC gets the id that format 1 gave to one with no zone.
    await rig.import_file(file(*lines("Z" if imported_by_format_1 else "")))
    assert await rig.import_file(file(*lines())) == (0, 1, [])
    await rig.mind.memory.forget([memory.id for memory in await rig.mind.memory.latest(EVERYTHING)])
    zone("Asia/Kathmandu")
    assert await rig.import_file(file(*lines())) == (0, 1, [])


async def test_a_newer_export_erases_what_an_older_one_brought(rig, file, tmp_path):
    await rig.tell("My sister Zenobia lives in Zanzibar.", "I keep bees.")
    older = await rig.exported()
    await rig.mind.memory.forget([(await rig.fact("Zenobia")).receipts[0].message_id])
    (other := Home.at(tmp_path / "other")).create()
    async with Rig(other) as copy:
        for lines in (older, await rig.exported(), older):
            await copy.import_file(file(*lines))
        assert await copy.mind.memory.latest(EVERYTHING) == await rig.mind.memory.latest(EVERYTHING)
        assert files_holding(other, "Zenobia") == []
