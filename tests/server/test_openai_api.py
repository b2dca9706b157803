import asyncio
import json

import openai
import pytest

from psyche.mind import replies
from psyche.server.long_transcripts import MOST_EXCHANGES
from psyche.types.errors import ModelError
from psyche.types.events import ThoughtDelta
from psyche.types.messages import MemoryFilter
from tests.support.minds import Rig, until
from tests.support.scripted import HANG, call
from tests.support.serving import Site, messages
from tests.support.terminal import query

TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in "ab"]


async def stored(rig):
    return sorted(memory.text for memory in await rig.mind.memory.latest(MemoryFilter("message")))


def user_rows(rig):
    """Discarded messages too."""
    return query(rig.home, "SELECT content, status FROM messages WHERE role = 'user' ORDER BY rowid")


def prompt(rig):
    return [(turn.role, turn.content) for turn in rig.backend.chat_prompts[-1].turns]


async def test_parts_roles_thoughts_usage_and_unknown_fields(site, rig):
    rig.backend.replies.append([ThoughtDelta("Hm"), "Hello"])
    parts = {"role": "user", "content": [{"type": "text", "text": "One"}, {"type": "text", "text": "two"}]}
    system, developer = ({"role": role, "content": role} for role in ("system", "developer"))
    reply = await site.chat(
        system,
        parts,
        developer,
        model="psyche-plain",
        reasoning_effort="low",
        extra_body={"new": 1, "n": None},
    )
    assert prompt(rig) == [("system", "system\n\ndeveloper"), ("user", "One\ntwo")]
    assert rig.backend.generated[-1].thinking
    (choice,) = reply.choices
    assert (choice.message.content, choice.message.reasoning_content, choice.finish_reason) == (
        "Hello",
        "Hm",
        "stop",
    )
    assert (reply.usage.total_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (10, 0)
    assert (await stored(rig), await rig.mind.beliefs.log(9)) == ([], [])
    assert [model.id async for model in site.openai.models.list()] == ["psyche-local", "psyche-plain"]


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
async def test_sampling_values_and_either_limit_reach_the_model(site, rig, name):
    rig.backend.replies.append("One two three")
    reply = await site.chat("Hi", temperature=0, top_p=0.5, seed=7, stop="X", **{name: 2})
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("One two", "length")
    sampling = rig.backend.samplings[-1]
    assert (sampling.temperature, sampling.controls.sampling, sampling.controls.stop) == (
        0,
        {"top_p": 0.5, "seed": 7},
        ("X",),
    )


async def test_a_streamed_tool_round_trip_is_stored_once(site, rig):
    await rig.tell("I keep bees.")
    rig.backend.replies.extend([[call("a", n=1), call("b", text="é")], "Twelve hives."])
    said = messages("How many bees do I keep?")
    options = {"model": "psyche-local", "tools": TOOLS, "stream_options": {"include_usage": True}}
    async with site.openai.chat.completions.stream(messages=said, **options) as stream:
        first = await stream.get_final_completion()
    calls, asked = first.choices[0].message.tool_calls, prompt(rig)
    assert [(c.function.name, json.loads(c.function.arguments)) for c in calls] == [
        ("a", {"n": 1}),
        ("b", {"text": "é"}),
    ]
    assert (first.choices[0].finish_reason, first.usage.completion_tokens) == ("tool_calls", 2)
    assert "I keep bees." in asked[-1][1]

    rig.pass_time(hours=2)
    said += [
        first.choices[0].message,
        *({"role": "tool", "tool_call_id": c.id, "content": "12"} for c in calls),
    ]
    async with site.openai.chat.completions.stream(messages=said, **options) as stream:
        assert (await stream.get_final_completion()).choices[0].message.content == "Twelve hives."
    assert prompt(rig)[:2] == asked
    assert await stored(rig) == ["How many bees do I keep?", "I keep bees.", "Noted.", "Twelve hives."]


async def test_a_resent_history_keeps_its_notes_and_only_its_new_turn_is_stored(site, rig):
    await rig.tell("I keep bees.")
    examples = ("I am an example wizard.", "Indeed.")
    await site.chat(*examples, "Do I keep bees?")
    before = prompt(rig)
    await rig.tell("I own a spare hive for the swarms.")
    rig.pass_time(hours=3)
    for _ in range(2):
        await site.chat(*examples, "Do I keep bees?", "Noted.", "I play the tuba.")
    await site.chat(*examples, "Do I keep bees?", "Noted.", "I play the tuba.", "Noted.", "Thanks")
    assert prompt(rig)[: len(before)] == before
    await site.chat(*examples, "Do I keep bees?", "Noted.", "I play the tuba.")
    (episode,) = await rig.mind.history.episodes("tuba", 9)
    said = (await rig.mind.history.transcript(episode.id)).messages
    assert [m.content for m in said] == [
        "Do I keep bees?",
        "Noted.",
        "I play the tuba.",
        "Noted.",
        "Thanks",
        "Noted.",
    ]
    await rig.mind.dream()
    assert not any("wizard" in text for text in await rig.facts())
    assert await rig.mind.open_episode() != episode.id


async def test_a_reply_that_is_given_twice_leaves_each_message_its_own_note(site, rig):
    await rig.tell("I keep bees.")
    reply = "That is an interesting question, and I cannot answer it."
    rig.backend.replies.extend([reply, reply])
    await site.chat("Do I keep bees?")
    await site.chat("Do I keep bees?", reply, "Why is the sea salty?")
    before = prompt(rig)
    await site.chat("Do I keep bees?", reply, "Why is the sea salty?", reply, "Thanks")
    assert prompt(rig)[: len(before)] == before


async def test_a_question_that_is_asked_again_is_recalled_for_afresh_and_a_new_answer_replaces_the_old(
    site, rig
):
    rig.backend.replies.append("No idea.")
    await site.chat("Do I keep bees?")
    await rig.mind.memory.add("I keep bees.")
    await site.chat("Do I keep bees?")
    assert "I keep bees." in prompt(rig)[-1][1]
    assert await stored(rig) == ["Do I keep bees?", "Noted."]


async def test_a_history_is_known_again_after_its_start_is_rewritten(site, rig):
    await site.chat({"role": "system", "content": "Files: a"}, "Hello there")
    await site.chat({"role": "system", "content": "Files: b"}, "Hello there", "Noted.", "More")
    assert [episode.messages for episode in await rig.mind.history.episodes("", 9)] == [4]


@pytest.mark.parametrize(
    "said",
    [
        [{"role": "system", "content": "You are a title generator."}, "I keep bees."],
        [
            {"role": "system", "content": "You are an engineer that generates short Git commit messages."},
            "a diff",
        ],
        ["### Task:\nGenerate 1-3 tags for the chat history."],
        ["Generate a short title for this conversation: I keep bees."],
    ],
)
async def test_housekeeping_stays_out_of_memory(site, rig, said):
    await site.chat(*said)
    assert await stored(rig) == []


async def test_a_long_history_is_cut_at_a_place_that_holds_and_an_overflow_is_a_400(home):
    async with Rig(home, window=1200) as rig, Site(rig) as site:
        said, starts = [], []
        for number in range(16):
            said += [f"Turn {number} " + "word " * 80]
            await site.chat(*said, max_tokens=32000, model="psyche-plain")
            said.append("Noted.")
            starts.append(prompt(rig)[1][1][:7])
        assert (starts[0], len(set(starts))) == ("Turn 0 ", 3)
        with pytest.raises(openai.BadRequestError, match="maximum context length is 1200 tokens") as caught:
            await site.chat("word " * 2000, stream=True)
        assert caught.value.code == "context_length_exceeded"
        with pytest.raises(openai.BadRequestError):
            await site.chat("word " * 2000)
        assert [status for _, status in user_rows(rig)] == ["discarded"]
        assert not any('"appraisal"' in line for line in await rig.exported())


async def test_a_remembered_history_is_summarised_in_a_pause(home):
    async with Rig(home, window=1200) as rig, Site(rig) as site:
        said = []
        for number in range(9):
            await site.chat(*(said := [*said, f"Turn {number} " + "word " * 80]))
            said.append("Noted.")
            await rig.settle()
        assert "This one so far:" in prompt(rig)[0][1]
        assert prompt(rig)[1][1].partition("Turn ")[2][0] != "0"


@pytest.mark.parametrize(
    ("fields", "status", "param"),
    [
        ({"model": "gpt"}, 404, "model"),
        ({"n": 2}, 400, "n"),
        ({"logit_bias": {"1": 5}}, 400, "logit_bias"),
        ({"temperature": 9}, 400, "temperature"),
        ({"messages": []}, 400, "messages"),
        ({"messages": messages("Hi", "Prefilled")}, 400, None),
        ({"messages": [{"role": "tool", "tool_call_id": "x", "content": ""}]}, 400, "messages"),
        (
            {
                "messages": [
                    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "file:///a"}}]}
                ]
            },
            400,
            "messages",
        ),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"$ref": "other.json"}}}},
            400,
            "response_format",
        ),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"maxLength": 10**9}}}},
            400,
            "response_format",
        ),
    ],
)
async def test_what_cannot_be_honoured_is_refused_in_openais_shape(site, rig, fields, status, param):
    answer = await site.http.post(
        "/v1/chat/completions", json={"model": "psyche-local", "messages": messages("Hi")} | fields
    )
    error = answer.json()["error"]
    assert (answer.status_code, error["param"], error.keys()) == (
        status,
        param,
        {"message", "type", "param", "code"},
    )
    assert not rig.backend.generated


async def test_a_named_tool_is_forced_and_none_offers_none(site, rig):
    await site.chat("Hi", tools=TOOLS, tool_choice={"type": "function", "function": {"name": "b"}})
    assert (
        [t.name for t in rig.backend.generated[-1].tools],
        rig.backend.samplings[-1].controls.must_call,
    ) == (["b"], True)
    await site.chat("Hi", tools=TOOLS, tool_choice="none")
    assert rig.backend.generated[-1].tools == ()


async def test_a_message_is_stored_first_and_once_through_a_failure_a_hang_up_and_resends(site, rig):
    on_disk = []
    rig.backend.on_generate = lambda _: on_disk.append(user_rows(rig))
    rig.backend.replies.extend([["Half", ModelError("broken")], ["Some", HANG], "Whole."])
    with pytest.raises(openai.APIError, match="broken"):
        _ = [chunk async for chunk in await site.chat("I keep bees.", stream=True)]
    async with await site.chat("I keep bees.", stream=True) as stream:
        await anext(stream)
    rig.pass_time(minutes=59)
    await site.chat({"role": "system", "content": "It is later."}, "I keep bees.<system-reminder>Be brief.")
    assert on_disk == [[("I keep bees.", "complete")]] * 3
    assert await stored(rig) == ["I keep bees.", "Whole."]

    rig.pass_time(minutes=2)
    await site.chat("I keep bees.")
    assert len(user_rows(rig)) == 2


async def test_a_failed_message_that_comes_back_with_another_after_it_is_not_stored_again(site, rig):
    rig.backend.replies.extend([[ModelError("broken")]] * 2)
    said = []
    for text in ("I keep bees.", "Hello?"):
        said.append({"role": "user", "content": text})
        with pytest.raises(openai.APIError):
            await site.chat(*said)
    await site.chat(*said, "Are you there?")
    assert prompt(rig)[-1][1].endswith("I keep bees.\n\nHello?\n\nAre you there?")
    assert [text for text, _ in user_rows(rig)] == ["I keep bees.", "Hello?", "Are you there?"]
    assert len(await rig.mind.history.episodes("", 9)) == 1


async def test_a_message_that_waits_for_the_model_is_stored_already(site, rig):
    rig.backend.replies.append([gate := asyncio.Event()])
    first = asyncio.create_task(site.chat("First"))
    await until(lambda: rig.backend.generated)
    second = asyncio.create_task(site.chat("Second"))
    await until(lambda: len(user_rows(rig)) == 2)
    assert len(rig.backend.generated) == 1
    gate.set()
    await asyncio.gather(first, second)


async def test_tool_results_that_overflow_the_window_leave_the_message_as_it_was(home):
    async with Rig(home, window=1200) as rig, Site(rig) as site:
        rig.backend.replies.append([call("a")])
        asked = (await site.chat("Read it all.", tools=TOOLS)).choices[0].message
        result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "word " * 2000}
        with pytest.raises(openai.BadRequestError, match="maximum context length"):
            await site.chat("Read it all.", asked.to_dict(), result, tools=TOOLS)
        assert await stored(rig) == ["Read it all."]


async def test_of_very_many_turns_only_the_latest_are_counted_and_looked_up(site, rig):
    counted, count = [], rig.backend.count
    rig.backend.count = lambda texts: counted.append(len(texts)) or count(texts)
    await site.chat(*(f"Turn {number}" for number in range(20_001)))
    assert prompt(rig)[-1][1].endswith("Turn 20000")
    assert max(counted) <= 2 * MOST_EXCHANGES + 1
    assert [text for text, _ in user_rows(rig)] == ["Turn 20000"]


async def test_32_clients_get_their_own_answers_while_some_leave(site, rig):
    def answer(asked):
        text = asked.turns[-1].content.rpartition("\n")[2]
        rig.backend.replies.append(["Echo", HANG] if "leaves" in text else f"Echo {text}")

    async def ask(number):
        text = f"{'leaves' if number % 4 == 3 else 'stays'} {number}"
        if number % 8 == 3:  # Without a stream, and perhaps while it still waits its turn.
            with pytest.raises(openai.APITimeoutError):
                await site.chat(text, timeout=0.5)
        elif number % 8 == 7:
            async with await site.chat(text, stream=True) as stream:
                await anext(stream)
        elif number % 2:
            return "".join(
                [c.choices[0].delta.content or "" async for c in await site.chat(text, stream=True)]
            )
        else:
            return (await site.chat(text)).choices[0].message.content
        return None

    rig.backend.on_generate = answer
    answers = await asyncio.gather(*map(ask, range(32)))
    assert answers == [None if n % 4 == 3 else f"Echo stays {n}" for n in range(32)]
    texts = await stored(rig)
    assert sum(text.startswith(("stays", "Echo stays")) for text in texts) == 48
    assert len(set(texts) - {"Echo"}) == len([text for text in texts if text != "Echo"])
    assert {f"leaves {n}" for n in range(7, 32, 8)} <= set(texts)


async def test_requests_are_answered_in_order_and_a_full_queue_is_a_429(site, rig, monkeypatch):
    monkeypatch.setattr(replies, "MAX_QUEUE", 3)
    rig.backend.replies.append([gate := asyncio.Event()])
    waiting = []
    for number in range(3):
        waiting.append(asyncio.create_task(site.chat(str(number), model="psyche-plain")))
        await until(lambda: rig.shared.replies.waiting_completions == len(waiting))
    with pytest.raises(openai.RateLimitError):
        await site.chat("One too many", stream=True)
    gate.set()
    await asyncio.gather(*waiting)
    assert [asked.turns[-1].content for asked in rig.backend.generated] == ["0", "1", "2"]


async def test_what_a_program_adds_to_the_users_words_is_sent_but_not_stored(site, rig):
    rules = "Always return the whole file. " * 5
    text = f"Fix it.\n\nPlease.<system-reminder>Plan first.</system-reminder>\n\n{rules}"
    await site.chat({"role": "system", "content": f"You edit code.\n{rules}"}, text)
    assert prompt(rig)[-1][1].endswith(text)
    assert await stored(rig) == ["Fix it.\n\nPlease.", "Noted."]


async def test_unanswered_messages_are_kept_together_and_nothing_empty_is_stored(site, rig):
    rig.backend.replies.append([])
    await site.chat(*({"role": "user", "content": text} for text in ("One", "Two", "<system-reminder>x")))
    await site.chat("<system-reminder>x</system-reminder>")
    assert [episode.messages for episode in await rig.mind.history.episodes("", 9)] == [1]
    assert await stored(rig) == ["One\n\nTwo"]


async def test_conversations_that_begin_alike_get_episodes_of_their_own(site, rig):
    coder = {"role": "system", "content": "You are a coding assistant. You write code and commit messages."}
    for subject in ("Divorce", "Rust"):
        await site.chat(coder, "hello")
        await site.chat(coder, "hello", "Noted.", subject)
    assert [episode.messages for episode in await rig.mind.history.episodes("", 9)] == [4, 4]


async def test_a_schema_keeps_its_prose_and_has_its_patterns_spelled_out(site, rig):
    field = {"type": "string", "description": "in [1,2000,3]", "pattern": r"\d{2}[\w.]\\d"}
    await site.chat(
        "Hi", response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": field}}
    )
    assert rig.backend.samplings[-1].controls.schema == field | {"pattern": r"^[0-9]{2}[A-Za-z0-9_.]\\d$"}


async def test_very_many_turns_of_the_users_in_a_row_are_one_message(site, rig):
    texts = [f"n{number}" for number in range(3000)]
    await site.chat(*({"role": "user", "content": text} for text in texts))
    assert user_rows(rig) == [("\n\n".join(texts), "complete")]
