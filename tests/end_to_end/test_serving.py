"""Real processes, and the real `tiny`."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import mcp
import openai
import pytest

from tests.support.commands import psyche, psyche_json
from tests.support.terminal import Terminal, gone

SERVE = [sys.executable, "-m", "psyche", "serve"]
WEATHER = {
    "name": "weather",
    "parameters": {"type": "object", "properties": {"day": {"type": "integer"}}, "required": ["day"]},
}


@contextmanager
def serving(*arguments):
    with subprocess.Popen(
        [*SERVE, "--http-port", "0", *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://\S+/v1", server.stderr.readline())[0]
            key = psyche("serve", "--print-key").stdout.strip()
            http = openai.DefaultHttpxClient(trust_env=False)
            with openai.OpenAI(base_url=url, api_key=key, max_retries=0, http_client=http) as client:
                yield client
        finally:
            server.terminate()


def test_tiny_honours_the_controls_and_two_clients_keep_their_caches(tiny):
    with serving("--model", tiny) as client:

        def chat(said, **fields):
            said = [{"role": "user", "content": said}] if isinstance(said, str) else said
            return client.chat.completions.create(
                **{"model": "psyche-plain", "messages": said, "max_tokens": 30} | fields
            )

        def text(said, **fields):
            return chat(said, **fields).choices[0].message.content

        first, same, other = (text("Tell a tale.", seed=seed, temperature=1.5) for seed in (1, 1, 2))
        assert first == same != other
        whole = text("Tell a tale.", temperature=0)
        stopped = chat("Tell a tale.", temperature=0, stop=[stop := whole[20:26]])
        assert (stopped.choices[0].message.content, stopped.choices[0].finish_reason) == (
            whole.partition(stop)[0],
            "stop",
        )
        schema = {
            "type": "object",
            "properties": {"wet": {"type": "boolean"}},
            "required": ["wet"],
            "additionalProperties": False,
        }
        shaped = text(
            "Is the sea wet?",
            response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": schema}},
        )
        assert json.loads(shaped).keys() == {"wet"}
        tools = [{"type": "function", "function": WEATHER}]
        forced = chat("Weather on day 3?", tools=tools, tool_choice=tools[0], max_tokens=80).choices[0]
        assert (forced.finish_reason, json.loads(forced.message.tool_calls[0].function.arguments).keys()) == (
            "tool_calls",
            {"day"},
        )

        histories, sizes = (
            [[{"role": "system", "content": f"You are {who}."}] for who in ("Ann", "Bob")],
            [0, 0],
        )
        for turn in range(3):
            for number, history in enumerate(histories):
                thing = ("colour", "river")[number]  # The same words again would count as a resend.
                history.append({"role": "user", "content": f"Name a {thing}, number {turn}."})
                reply = chat(history, model="psyche-local", max_tokens=8)
                history.append({"role": "assistant", "content": reply.choices[0].message.content})
                assert reply.usage.prompt_tokens_details.cached_tokens >= sizes[number]
                sizes[number] = reply.usage.prompt_tokens

        cat, kitten, tax = (
            e.embedding
            for e in client.embeddings.create(model="any", input=["cat", "kitten", "tax law"]).data
        )
        assert sum(a * b for a, b in zip(cat, kitten, strict=True)) > sum(
            a * b for a, b in zip(cat, tax, strict=True)
        )
        with pytest.raises(openai.BadRequestError, match="512 tokens"):
            client.embeddings.create(model="any", input="word " * 600)


def test_a_terminal_a_server_commands_and_an_agent_share_one_mind_until_the_last_leaves(home, tiny):
    async def as_an_agent():
        async with mcp.Client(
            mcp.StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], "--mcp"], env=dict(os.environ))
        ) as agent:
            await agent.call_tool("store_memory", {"content": "The boiler code is 4417."})
            felt = await agent.call_tool("update_emotion", {"event_type": "frustration", "intensity": 2})
            found = await agent.call_tool("recall_memories", {"query": "bees"})
            return felt.structured_content["word"], found.structured_content["memories"][0]["text"]

    quiet = {
        "model__threads": 1,
        "model__max_reply_tokens": 8,
        "tools__enabled": False,
        "dreams__enabled": False,
    }
    with Terminal("--model", tiny, **quiet) as terminal:
        terminal.wait("ready")
        family = terminal.process.children(recursive=True)
        with serving() as client:
            client.chat.completions.create(
                model="psyche-local", messages=[{"role": "user", "content": "My cat is called Biscuit."}]
            )
        terminal.say("What is my cat called?")
        terminal.wait("you: My cat is called Biscuit.")
        terminal.say("/remember I keep bees.")
        terminal.wait("Remembered")
        mood, found = asyncio.run(as_an_agent())
        assert found == "I keep bees."
        terminal.wait(f"● {mood}")
        terminal.say("What is the boiler code?")
        terminal.wait("The boiler code is 4417.")
        assert len(psyche_json("memory", "list", "--kind", "fact")) == 2
        assert "Leave out --model" in psyche("ask", "Hi", "--model", "qwen3.5-4b").stderr

        terminal.wait(lambda: "ready" in terminal.status)  # Or the question would come back as a draft.
        family[0].kill()
        terminal.wait("Connected again.")
        family += terminal.process.children(recursive=True)
        terminal.say("/quit")
        assert terminal.wait_for_exit() == 0
        terminal.wait(lambda: all(map(gone, family)))
    assert not home.socket.exists()


@pytest.mark.parametrize("code", [0, 143])
def test_on_a_cold_start_every_line_of_standard_output_is_json_rpc(tmp_path, monkeypatch, code):
    monkeypatch.setenv("PSYCHE_HOME", str(tmp_path / ("deep" * 40)))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "store_memory", "arguments": {"content": "Bees"}},
        },
    ]
    with subprocess.Popen(
        [*SERVE, "--mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | request) + "\n" for request in requests))
        server.stdin.flush()
        lines = [server.stdout.readline() for _ in range(2)]
        server.terminate() if code else server.stdin.close()
        answers = [json.loads(line) for line in lines + server.stdout.readlines()]
    assert [(answer["jsonrpc"], answer["id"]) for answer in answers] == [("2.0", 1), ("2.0", 2)]
    assert (server.returncode, answers[1]["result"]["structuredContent"]["text"]) == (code, "Bees")


def test_the_screen_runs_against_a_mind_on_pipes_and_commands_that_start_together_share_one(tmp_path):
    other = {"PSYCHE_HOME": str(tmp_path / "other")}
    adding = [
        subprocess.Popen([*SERVE[:-1], "memory", "add", f"Walrus {n}"], env=os.environ | other)
        for n in range(4)
    ]
    assert [process.wait() for process in adding] == [0] * 4
    with Terminal(
        "--mcp-server", f"env PSYCHE_HOME={other['PSYCHE_HOME']} {' '.join(SERVE)} --mcp"
    ) as terminal:
        terminal.wait("Choose a model")
        terminal.press("\x1b")
        terminal.wait(lambda: "Choose a model" not in terminal.text)
        terminal.say("/memory")
        terminal.wait(lambda: terminal.text.count("★ Walrus") == 4)
