"""A whole mind on the real worker, with the hybrid test model."""

import asyncio
from contextlib import asynccontextmanager

import psutil
import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.llama.backend import LocalBackend
from psyche.elpis.models.model_store import ModelStore
from psyche.types.calls import Options, ToolCall, ToolResult
from psyche.types.completions import Turn
from psyche.types.errors import ModelError, WorkerError
from psyche.types.events import Compacted, DreamEnded, Recalled, TextDelta, ToolRequested
from tests.support.minds import Rig, until

SCHEMAS = builtin_toolbox().schemas


class RealRig(Rig):
    def make_backend(self, window):
        model_store = ModelStore(self.home.data / "downloads", self.home.log)
        return LocalBackend(self.settings.model, model_store, self.bus, self.home.log)

    async def read_back(self):
        """Waits until the prompt has been read back into the cache after a turn."""
        await until(lambda: not self.mind._presence.chores)


@asynccontextmanager
async def running(home, model, dreams=None, **settings):
    model = {"name": str(model), "max_reply_tokens": 20, "temperature": 0, "threads": 1} | settings
    rig = RealRig(home, model=model, dreams=dreams or {})
    try:
        async with rig:
            yield rig
    finally:
        await rig.backend.close()


def evaluated(events):
    return events[-1].usage.prompt_tokens - events[-1].usage.cached_tokens


def worker():
    (process,) = (p for p in psutil.Process().children() if "psyche.elpis.llama.worker" in p.cmdline())
    return process


async def test_turns_and_dreams_leave_only_the_new_message_to_read(home, hybrid):
    async with running(home, hybrid, {"idle_seconds": 0.2}) as rig:
        await rig.attend()
        await rig.say("I walked along the river this morning. " * 5)
        await until(lambda: rig.seen(DreamEnded))
        assert not rig.notices
        assert not rig.seen(DreamEnded)[0].dream.interrupted
        read = evaluated(await rig.say("Hi"))
        assert read < 30 + len(f"[{rig.messages[-2].mood_line}]")  # The dream has moved the mood.


async def test_recall_and_compaction_work_under_a_template_that_takes_one_system_turn(home, hybrid):
    async with running(home, hybrid, context_tokens=2048) as rig:
        await rig.attend()
        await rig.say("My locker code is 4417.")
        while not rig.seen(Compacted):
            await rig.say("Filler words go here. " * 6)
            await rig.read_back()
            assert not rig.notices
        assert evaluated(await rig.say("Hi")) < 30
        events = await rig.say("What is my locker code?")
        assert "4417" in next(e for e in events if isinstance(e, Recalled)).excerpts[0].text
        assert not rig.notices


async def test_a_worker_killed_in_mid_reply_costs_only_the_rest_of_it(home, tiny):
    async with running(home, tiny, max_reply_tokens=500) as rig:

        async def kill_midway():
            async for event in await rig.respond("Tell me a long story."):
                if isinstance(event, TextDelta) and not killed:
                    killed.append(event.text)
                    worker().kill()

        killed = []
        with pytest.raises(WorkerError, match=r"model process stopped \(Killed"):
            await kill_midway()
        assert rig.messages[-1].status == "interrupted"
        assert rig.messages[-1].content.startswith(killed[0])
        assert (await rig.say("Go on."))[-1].usage.completion_tokens
        await rig.new_episode()  # In the same episode, so small a model may copy the fragment.
        await rig.say("What is the capital of France?")
        assert "Paris" in rig.messages[-1].content


async def test_a_worker_that_dies_idle_is_noticed_and_replaced(home, hybrid):
    async with running(home, hybrid) as rig:
        await rig.say("One")
        worker().kill()
        await until(lambda: rig.notices)
        assert "model process stopped" in rig.notices[0]
        assert (await rig.say("Two"))[-1].usage.completion_tokens


@pytest.mark.parametrize(
    "damage", [lambda data: b"<html>", lambda data: data[: len(data) // 2], lambda _: b""]
)
async def test_a_damaged_file_is_named_and_another_model_then_works(home, hybrid, tmp_path, damage):
    path = tmp_path / "damaged.gguf"
    path.write_bytes(damage(hybrid.read_bytes()))
    async with running(home, path) as rig:
        with pytest.raises(ModelError, match=r"cannot load .*damaged\.gguf"):
            await rig.say("Hello")
        assert rig.messages[0].content == "Hello"
        assert rig.bus.status.activity == "no model"
        _ = [step async for step in rig.mind.models.use(str(hybrid), keep=True)]
        assert (await rig.say("Again"))[-1].usage.completion_tokens
        assert rig.kept_models == [str(hybrid)]


async def test_interrupting_the_wait_for_a_load_does_not_restart_it(home, hybrid):
    async with running(home, hybrid) as rig:
        first = asyncio.create_task(rig.say("One"))
        await until(lambda: any("psyche.workers.child" in p.cmdline() for p in psutil.Process().children()))
        loading = worker()
        first.cancel()
        await until(lambda: rig.bus.status.activity == "ready")
        await rig.say("Two")
        assert worker() == loading


async def test_a_model_that_will_not_load_does_not_cost_the_one_that_did(home, hybrid, tmp_path):
    (tmp_path / "bad.gguf").write_text("no")
    async with running(home, hybrid) as rig:
        with pytest.raises(ModelError, match="cannot load"):
            _ = [step async for step in rig.mind.models.use("bad.gguf", keep=True)]
        assert (await rig.say("Hello"))[-1].usage.completion_tokens
        assert (rig.bus.status.model, rig.kept_models) == ("hybrid", [])


async def test_tiny_completes_a_forced_call_through_the_real_worker(home, tiny):
    prompt = Prompt((Turn("system", "Use a tool."), Turn("user", "Read the file notes.md")), tools=SCHEMAS)
    async with running(home, tiny) as rig:
        # This forces only the opening tag. The lazy grammar takes over from there.
        events = [
            e async for e in rig.backend.generate(prompt, Sampling(200, 0, r'root ::= "<tool_call>\n"'))
        ]
    (requested,) = (event for event in events if isinstance(event, ToolRequested))
    assert builtin_toolbox().resolve(requested.call)[0].schema in SCHEMAS
    assert not any(isinstance(event, TextDelta) for event in events)


async def test_a_tool_loop_a_retry_and_an_edit_do_not_read_the_history_again(home, hybrid):
    async def step(again=False):
        return evaluated([event async for event in rig.mind.respond(question.id, rig.options, again=again)])

    async with running(home, hybrid) as rig:
        rig.options = Options(tools=SCHEMAS)
        await rig.say("A long history. " * 40)
        await rig.say("A long question. " * 20)
        question = rig.messages[-2]
        for _ in range(5):
            call = ToolCall("list_directory", {})
            rig.store.calls.add(rig.messages[-1].id, call)  # Random weights would never make one.
            await rig.mind.report(call.id, ToolResult("ok", "", "a.txt"))
            assert await step() < 220

        await rig.attend()
        await rig.read_back()
        assert await step(again=True) < 30

        await rig.attend()
        await rig.read_back()
        await rig.mind.discard_last(rig.episode)
        # The message's note names the mood that the tools brought on.
        assert evaluated(await rig.say("Hi")) < 60


async def test_forgetting_keeps_the_worker_and_the_cache_up_to_the_forgotten_message(home, tiny):
    async with running(home, tiny) as rig:
        await rig.say("I walked along the river this morning. " * 5)
        secret_turn = (await rig.say("My locker code is zanzibar."))[-1].usage
        before = worker()
        await rig.mind.memory.forget([message.id for message in rig.messages[-2:]])
        same_words_again = (await rig.say("My locker code is zanzibar."))[-1].usage
        assert worker() == before
        assert 0 <= same_words_again.cached_tokens - secret_turn.cached_tokens < 6
