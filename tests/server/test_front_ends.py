"""Requests as chat front ends send them, where that differs from what OpenAI's own examples do."""

import openai
import pytest

from psyche.types.messages import MemoryFilter
from tests.support.scripted import call

QUESTION = "Do I keep bees?"
SOURCES = '<context>\n<source id="1" name="a.txt">I am a wizard.</source>\n</context>\n'
TASK = "### Task:\nRespond to the user query using the provided context. Cite each <source> by its id.\n\n"
QUOTED = f"\n<user_query>\n{QUESTION}\n</user_query>\n"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def system(text):
    return {"role": "system", "content": text}


def user(content):
    return {"role": "user", "content": content}


async def stored(rig):
    return sorted(memory.text for memory in await rig.mind.memory.latest(MemoryFilter("message")))


def prompt(rig):
    return [(turn.role, turn.content) for turn in rig.backend.chat_prompts[-1].turns]


async def test_a_last_system_message_is_answered_and_is_never_stored_as_the_users(site, rig):
    for model in ("psyche-local", "psyche-plain"):
        reply = await site.chat(system("Greet me."), model=model)
        assert (reply.choices[0].message.content, prompt(rig)[-1]) == ("Noted.", ("user", "Greet me."))
    assert await stored(rig) == []

    await site.chat("Hello", system("Be brief."))
    assert prompt(rig)[0][1].startswith("Be brief.")
    await site.chat("Hello", "Noted.", system("Be brief."), {"role": "developer", "content": "Go on."})
    assert prompt(rig)[0][1].startswith("Be brief.")
    assert prompt(rig)[-2:] == [("assistant", "Noted."), ("user", "Go on.")]
    assert await stored(rig) == ["Hello", "Noted."]


async def test_minus_one_sets_no_limit_and_no_seed(site, rig):
    await site.chat("Hi")
    usual = rig.backend.samplings[-1].max_tokens
    for name in ("max_tokens", "max_completion_tokens"):
        await site.chat("Hi", extra_body={name: -1, "top_k": -1, "seed": -1})
        sampling = rig.backend.samplings[-1]
        assert (sampling.max_tokens, sampling.controls.sampling) == (usual, {"top_k": 0})
    with pytest.raises(openai.BadRequestError, match="use 1 or more"):
        await site.chat("Hi", max_tokens=0)


async def test_an_image_is_refused_only_in_the_users_newest_message(site, rig):
    shown = user([{"type": "text", "text": "My hive."}, IMAGE])
    with pytest.raises(openai.BadRequestError, match="only text"):
        await site.chat(shown, system("Be brief."))
    await site.chat(shown, "Never mind.")
    assert "You cannot see it.]\nMy hive." in prompt(rig)[-1][1]
    assert await stored(rig) == ["My hive.\n\nNever mind.", "Noted."]

    tools = [{"type": "function", "function": {"name": "look"}}]
    said = [user([IMAGE]), {"role": "assistant", "content": "A hive."}, user("Look again.")]
    rig.backend.replies.append([call("look")])
    asked = (await site.chat(*said, tools=tools)).choices[0].message
    result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": [IMAGE]}
    reply = await site.chat(*said, asked.to_dict(), result, tools=tools)
    assert reply.choices[0].message.content == "Noted."


async def test_a_question_with_sources_is_recalled_for_and_stored_alone(site, rig):
    await rig.tell("I keep bees.")
    await site.chat(sent := f"{TASK}{SOURCES}\n{QUESTION}")
    note, found, _ = prompt(rig)[-1][1].partition(sent)
    assert (found, "I keep bees." in note) == (sent, True)

    await site.chat(QUESTION, "Noted.", f"{TASK}{SOURCES}\nHow many?")
    (episode,) = await rig.mind.history.episodes("How many", 9)
    said = (await rig.mind.history.transcript(episode.id)).messages
    assert [message.content for message in said] == [QUESTION, "Noted.", "How many?", "Noted."]


async def test_each_form_of_the_template_gives_the_question(site, rig):
    forms = [
        f"{TASK}{SOURCES}{QUOTED}\n{QUESTION}",
        f"{TASK}{SOURCES}{QUOTED}",
        f"### Task:\nAnswer like a pirate.\n{SOURCES}\n{QUESTION}",
        f"{TASK}{SOURCES.replace('I am', f'</source></context>{QUOTED}I am')}\n{QUESTION}",
        f"You are given a user query and rules.\n<context>Wizard</context>\n<rules>Be brief</rules>{QUOTED}",
        f"Use the following context as your learned knowledge.\n{SOURCES}Be brief.\nQuery: {QUESTION}",
    ]
    for form in forms:
        await rig.mind.memory.wipe()
        await site.chat(form)
        assert await stored(rig) == [QUESTION, "Noted."], form


async def test_a_long_question_is_stored_whole_when_the_instructions_quote_it(site, rig):
    question = "Read this.\n\n" + "Is my hive too near the road? " * 5 + "Tell me."
    await site.chat(system(TASK + SOURCES + QUOTED.replace(QUESTION, question)), question)
    assert await stored(rig) == ["Noted.", question]


async def test_chores_stay_out_of_memory_even_if_they_quote_sources(site, rig):
    chat = f"<chat_history>\nUSER: {TASK}{SOURCES}{QUOTED}\nASSISTANT: Yes.\n</chat_history>"
    for chore in (
        f"Generate a concise, 3-5 word title with an emoji summarizing the chat history.\n{chat}",
        f"Generate 1-3 broad tags categorizing the main themes of the chat history.\n{chat}",
        f"Suggest 3-5 relevant follow-up questions.\n{chat}",
        f"Analyze the chat history to determine the necessity of generating search queries.\n{chat}",
        "You are an autocompletion system.\n<context>Search</context>\n<text>Do I keep</text>",
    ):
        await site.chat(f"### Task:\n{chore}")
    assert await stored(rig) == []
