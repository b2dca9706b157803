import os
import signal
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from psyche.types.errors import ModelError, WorkerError
from psyche.workers.worker import Worker, back_off


@pytest.fixture
async def worker(home, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    worker = Worker("echo", "echo", ("print", "stray output"), home.log, lambda _: None)
    yield worker
    await worker.stop()


async def test_answers_stream_and_stray_output_goes_to_the_log(worker, home):
    process, _ = await worker.ready()
    assert [n async for n in process.stream(("count", 3))] == [0, 1, 2]
    assert "stray output" in home.log.read_text()


async def test_closing_a_stream_stops_its_job_and_none_of_it_reaches_the_next(worker):
    process, _ = await worker.ready()
    async with aclosing(process.stream(("count", 10**12))) as endless:
        await anext(endless)
    assert [n async for n in process.stream(("count", 2))] == [0, 1]


async def test_an_expected_error_arrives_as_itself(worker):
    process, _ = await worker.ready()
    with pytest.raises(ModelError, match="too big"):
        await process.call(("refuse", "too big"))


async def test_an_unexpected_error_is_logged_without_its_text(worker, home):
    process, _ = await worker.ready()
    with pytest.raises(WorkerError, match="KeyError") as raised:
        await process.call(("fault", "my diary"))
    assert "KeyError" in home.log.read_text()
    assert "my diary" not in home.log.read_text() + str(raised.value)


async def test_a_crash_fails_the_call_and_the_next_need_starts_a_new_process(worker):
    process, first = await worker.ready()
    with pytest.raises(WorkerError, match="Segmentation fault"):
        await process.call(("crash",))
    assert (await worker.ready())[1] != first


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, None])
async def test_neither_a_signal_nor_a_stop_cuts_a_write_short(worker, tmp_path, number):
    process, _ = await worker.ready()
    async with aclosing(process.stream(("write", str(tmp_path / "file")))) as answers:
        pid = await anext(answers)
        if number:
            os.kill(pid, number)
        await worker.stop()
    assert (tmp_path / "file").read_text() == "whole"
    assert not psutil.pid_exists(pid)


def test_restarts_back_off_to_a_ceiling():
    assert [back_off(failures) for failures in (0, 1, 2, 3, 4, 10_000)] == [0, 0, 0.25, 0.5, 1, 8]
