import asyncio

import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.types.calls import ToolCall
from psyche.types.events import Notice, ToolRequested
from tests.support.minds import Rig, until
from tests.support.scripted import call


async def test_results_go_back_in_order_until_the_model_answers(hands, rig):
    for name in "ab":
        (hands.folder / name).write_text(f"text of {name}")
    rig.backend.replies.extend(
        [["Looking.", call("read_file", path="a"), call("read_file", path="b")], "Done."]
    )
    await hands.say()
    assert [turn.content for turn in rig.backend.generated[1].turns[2:]] == [
        "Looking.",
        "text of a",
        "text of b",
    ]
    assert [message.content for message in rig.messages] == ["Go", "Looking.", "Done."]
    assert await rig.mind.memory.search("text", 5) == []


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (call("fly"), "no tool fly. The tools are read_file"),
        (call("read_file"), "needs path"),
        (call("read_file", path=3), "must be of type string"),
        (call("read_file", path="a", colour="red"), "takes no colour"),
        (call("read_file", path="a\0"), "NUL"),
        (call("read_file", path="missing"), "No such file"),
        (ToolRequested(ToolCall("unreadable", {}, "it ended early")), "could not be read: it ended early"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_call_goes_back_as_an_error(hands, rig, bad, said):
    rig.backend.replies.append([bad])
    await hands.say()
    assert said in rig.backend.generated[1].turns[-1].content
    assert rig.messages[-1].content == "Noted."


async def test_the_loop_stops_at_its_limit(home, equip):
    async with Rig(home, tools={"max_steps": 3}) as rig:
        rig.backend.replies.extend([call("search", pattern=str(number))] for number in range(9))
        await (hands := equip(rig)).say()
        assert len(rig.backend.generated) == 3
        assert "tools.max_steps" in hands.events[-1].text


async def test_a_model_that_keeps_getting_the_same_result_is_stopped(hands, rig):
    rig.backend.replies.extend([call("list_directory")] for _ in range(9))
    await hands.say()
    assert len(rig.backend.generated) == 3
    assert "kept making the same call" in hands.events[-1].text


async def test_a_call_may_be_repeated_while_its_result_changes(hands, rig):
    hands.answers.extend(["once"] * 4)
    rig.backend.replies.extend([call("execute_bash", command="echo x >> log; cat log")] for _ in range(4))
    await hands.say()
    assert (hands.folder / "log").read_text() == "x\n" * 4
    assert rig.messages[-1].content == "Noted."


@pytest.mark.parametrize(
    "options", [{"tools": {"enabled": False}}, {"window": 1024}], ids=["off", "small window"]
)
async def test_tools_can_be_left_out_of_the_prompt(home, equip, options):
    async with Rig(home, **options) as rig:
        await equip(rig).say()
        assert rig.backend.generated[0].tools == ()


async def test_a_call_made_while_tools_are_off_is_not_run(home, equip):
    async with Rig(home, tools={"enabled": False}) as rig:
        assert (await equip(rig).use("list_directory")).summary == "Tools are turned off."


async def test_a_dream_has_no_tools(hands, rig):
    await hands.say()
    await rig.mind.dream()
    assert {(prompt.lane, bool(prompt.tools)) for prompt in rig.backend.generated} == {
        ("chat", True),
        ("background", False),
    }


async def test_a_huge_line_is_cut_to_fit_a_small_window_and_says_so(home, equip):
    async with Rig(home, window=2048) as rig:
        hands = equip(rig)
        (hands.folder / "line").write_text("a " * 50_000)
        assert (await hands.use("read_file", path="line")).summary == "1 line, cut"
        shown = rig.backend.generated[1].turns[-1].content
        assert "cut to fit the window" in shown
        assert 200 < len(shown.split()) <= 2048 // 5
        assert any("cut to fit" in event.text for event in hands.events if isinstance(event, Notice))
        await hands.say("More")
        assert rig.backend.generated[2].turns[:4] == rig.backend.generated[1].turns


async def test_a_long_loop_gives_up_its_oldest_results_rather_than_overflow(home, equip):
    async with Rig(home, window=2048) as rig:
        hands = equip(rig)
        for number in range(10):
            (hands.folder / f"file{number}").write_text("a " * 300)
            rig.backend.replies.append([call("read_file", path=f"file{number}")])
        await hands.say("The question")
        turns = rig.backend.generated[-1].turns
        assert turns[1].content.endswith("The question")
        assert "left out" in turns[3].content
        assert turns[-1].content.count("a") == 300


async def test_a_message_sent_during_a_loop_is_stored_at_once_and_stays_after_it(hands, rig):
    async def meanwhile():
        await rig.mind.send(rig.episode, "Queued", "test")
        return "once"

    await hands.use("execute_bash", meanwhile, command="true")
    assert [message.content for message in rig.messages] == ["Go", "", "Noted.", "Queued"]
    assert "Queued" not in str(rig.backend.generated[-1])


async def test_an_interrupt_leaves_every_call_with_a_result(hands, rig):
    hands.answers.append(asyncio.Event().wait)
    rig.backend.replies.append([call("execute_bash", command="true"), call("list_directory")])
    turn = asyncio.create_task(hands.say())
    await until(lambda: hands.questions)
    turn.cancel()
    await asyncio.wait([turn])
    await hands.say("hi")
    results = [turn.content for turn in rig.backend.generated[-1].turns if turn.role == "tool"]
    assert results == ["This call was cancelled."] * 2


async def test_a_stored_memory_has_a_receipt_can_be_recalled_and_goes_with_its_message(hands, rig):
    rig.backend.replies.append([call("store_memory", text="I keep bees.")])
    await hands.say("Well, how do I keep my bees warm?")
    assert "keep my bees warm" in (await hands.use("recall_memories", query="bees")).output
    assert (await rig.fact("bees")).receipts[0].quote == "Well, how do I keep my bees warm?"
    for _ in range(2):
        await rig.mind.discard_last(rig.episode)
    assert await rig.mind.memory.search("bees", 5) == []


async def test_the_model_cannot_store_what_the_user_did_not_say(hands, rig):
    result = await hands.use("store_memory", text="The user keeps bees.")
    assert (result.outcome, await rig.facts()) == ("failed", {})
    assert "their own words" in result.output


def test_calls_are_described_in_words():
    calls = [
        call("read_file", path="notes.md"),
        call("write_file", path="a.py", content="x\n" * 12),
        call("execute_bash", command="pytest"),
    ]
    assert [builtin_toolbox().describe(c.call) for c in calls] == [
        "Reading notes.md",
        "Writing a.py (12 lines)",
        "Running: pytest",
    ]


async def test_the_memory_tool_narrows_by_date_kind_and_person_and_counts(hands, rig):
    swims = [[f"I went for a swim, number {number}."] for number in range(12)]
    rig.backend.dreams.append("I dream of Ann.")
    await rig.live(["My sister Ann lives in Oslo."], ["My sister rang about the swim."], *swims)

    async def output(**arguments):
        return (await hands.use("recall_memories", **arguments)).output.splitlines()

    assert (await output(query="swim"))[-1] == "The user's messages that match word for word: 13."
    lately = await output(query="swim", since="2026-03-10", before="2026-03-12", kind="message")
    assert (sorted(line[:9] for line in lately[:-1]), lately[-1][-3:]) == (["On 10 Mar", "On 11 Mar"], " 2.")
    assert [line.partition('"')[2][:14] for line in (await output(person="Ann"))[:-1]] == [
        "My sister rang",
        "My sister Ann ",
    ]
    assert "did not really happen" in (await output(kind="dream"))[0]
    assert await output(person='" OR *', query="zeppelin") == ["Nothing comes to mind."]
    assert "YYYY-MM-DD" in (await output(since="last week"))[0]


async def test_a_call_that_was_refused_is_not_asked_about_again_for_that_message(hands, rig):
    rig.backend.replies.extend([call("execute_bash", command=f"touch {name}")] for name in "xyxy")
    await hands.say()
    assert [question.detail for question in hands.questions] == ["touch x", "touch y"]
    assert "asked again" in hands.events[-1].text
    hands.answers.append("once")
    await hands.say("Go on, then.")
    assert [path.name for path in hands.folder.iterdir()] == ["y"]
