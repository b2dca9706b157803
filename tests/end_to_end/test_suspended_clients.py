"""Real commands that are suspended at a bad moment, as Ctrl+Z would, while others go on."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from tests.support.commands import psyche, psyche_json
from tests.support.terminal import query


@contextmanager
def running(*arguments, **settings):
    variables = {f"PSYCHE_{key.upper()}": str(value) for key, value in settings.items()}
    command = [sys.executable, "-m", "psyche", *map(str, arguments)]
    process = psutil.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.kill()
        process.communicate()


def test_a_command_that_is_suspended_while_it_starts_the_host_holds_up_no_other():
    with running("memory", "list", "--json") as first:
        while not first.children():
            assert first.poll() is None
            time.sleep(0.002)
        first.suspend()
        assert psyche("memory", "add", "I keep bees.").returncode == 0
        first.resume()
        assert "I keep bees." in first.stdout.read()


def test_commands_that_start_together_share_one_mind():
    with running("memory", "add", "I keep bees.") as one, running("memory", "add", "I own a kite.") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert len(psyche_json("memory", "list")) == 2


def test_a_command_that_is_suspended_in_a_long_reply_holds_up_no_other(home, tiny):
    settings = {"model__name": tiny, "model__temperature": 0, "model__max_reply_tokens": 600}
    with running("ask", "Write a very long story about a dragon who runs a bakery.", **settings) as first:
        start = first.stdout.read(1)
        first.suspend()
        assert "Paris" in psyche("ask", "--new", "What is the capital of France?", **settings).stdout
        first.resume()
        story = start + first.stdout.read()
    assert query(home, "SELECT content FROM messages WHERE role = 'assistant'").count((story[:-1],)) == 1
