import asyncio

import psutil
import pytest

from psyche.agent.tool import MAX_OUTPUT_CHARACTERS
from tests.support.minds import Rig, until
from tests.support.terminal import gone


async def run(hands, command):
    return await hands.use("execute_bash", "once", command=command)


def ended(pid):
    return not psutil.pid_exists(int(pid)) or gone(psutil.Process(int(pid)))


async def test_a_command_asks_and_runs_in_the_workspace_without_psyches_secrets(hands, monkeypatch):
    monkeypatch.setenv("PSYCHE_MODEL__API_KEY", "secret")
    command = "pwd; echo key=$PSYCHE_MODEL__API_KEY >&2; exit 3"
    result = await run(hands, command)
    assert hands.questions[0].detail == command
    assert (result.outcome, result.output) == ("failed", f"{hands.folder}\nkey=\n[exit code 3]")


async def test_a_denied_command_does_not_run(hands):
    assert (await hands.use("execute_bash", "no", command="touch x")).outcome == "denied"
    assert not (hands.folder / "x").exists()


async def test_a_background_job_neither_holds_the_turn_nor_outlives_it(hands):
    result = await run(hands, "sleep 60 & echo $!")
    assert result.outcome == "ok"
    await until(lambda: ended(result.output), seconds=30)


@pytest.mark.parametrize("command", ["cat", "wait"])
async def test_a_command_with_nothing_to_wait_for_ends(hands, command):
    assert (await run(hands, command)).output == "(no output)"


async def test_endless_output_is_stopped_and_bounded(hands):
    result = await run(hands, "yes")
    assert "stopped after 20 MB" in result.summary
    assert len(result.output) <= MAX_OUTPUT_CHARACTERS


async def test_a_timeout_ends_the_whole_group_keeps_the_output_and_spares_the_time_spent_asking(home, equip):
    async def slowly():
        await asyncio.sleep(1.2)
        return "once"

    async with Rig(home, tools={"timeout_seconds": 1}) as rig:
        result = await equip(rig).use(
            "execute_bash", slowly, command="trap '' TERM; sleep 60 & echo $!; wait"
        )
    assert result.summary == "timed out after 1 s"
    await until(lambda: ended(result.output.split()[0]), seconds=30)


@pytest.mark.parametrize(
    "command",
    [
        "ls; rm x",
        "ls $(rm x)",
        "ls > x",
        "ls `rm x`",
        "ls && rm x",
        "ls | sh",
        "ls\nrm x",
        "ls <(rm x)",
        "lsof",
        "./ls",
    ],
)
async def test_always_does_not_stretch(hands, command):
    await hands.use("execute_bash", "always", command="ls")
    assert (await hands.use("execute_bash", command="ls -la")).outcome == "ok"
    assert (await hands.use("execute_bash", command=command)).outcome == "denied"


async def test_always_is_not_offered_for_a_chain_and_is_exact_for_an_unknown_program(hands):
    for command in ("true; true", "touch a"):
        await hands.use("execute_bash", "always", command=command)
    outcomes = [
        (await hands.use("execute_bash", command=c)).outcome for c in ("true; true", "touch a", "touch b")
    ]
    assert outcomes == ["denied", "ok", "denied"]


async def test_output_reads_as_a_terminal_would_leave_it(hands):
    result = await run(hands, r"printf '\033[31mred\033[0m\r\n10%%\r99%%\n[b]end'")
    assert result.output == "red\n99%\n[b]end"
