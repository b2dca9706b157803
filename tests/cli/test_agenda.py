import os
import sqlite3
from contextlib import closing

import pytest
import vobject

from psyche import desktop
from tests.support.commands import psyche, psyche_json


def test_add_list_due_done_and_remove(home, zone):
    assert (psyche("agenda", "--due").stdout, home.database.exists()) == ("", False)
    entry = psyche_json("agenda", "add", "renew the passport on 1 July 2090 at 4pm")
    assert entry == {
        "id": entry["id"],
        "kind": "reminder",
        "text": "renew the passport",
        "starts_at": "2090-07-01T16:00:00+01:00",
        "all_day": False,
        "done": False,
        "receipts": [],
    }
    assert vobject.readOne(psyche("agenda", "--ics").stdout).vevent.dtstart.value.hour == 15
    quiet = psyche("agenda", "--due")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    with closing(sqlite3.connect(home.database)) as database, database:
        database.execute("UPDATE event_times SET starts_at = '2020-07-01T16:00:00+01:00'")
    assert "renew the passport" in psyche("agenda", "--due").stdout
    assert psyche("agenda", "done", entry["id"][:8]).returncode == 0
    assert [one["done"] for one in psyche_json("agenda", "--since", "2020-01-01")] == [True]
    assert psyche("agenda", "remove", entry["id"]).returncode == 0
    assert "names no one entry" in psyche("agenda", "done", entry["id"]).stderr
    assert psyche_json("review")["sources"] == []


@pytest.mark.parametrize(("platform", "program"), [("linux", "notify-send"), ("darwin", "osascript")])
async def test_a_notification_takes_its_text_as_an_argument(tmp_path, monkeypatch, platform, program):
    (script := tmp_path / program).write_text('#!/bin/sh\nprintf "%s\\n" "$@" > arguments\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(desktop.sys, "platform", platform)
    await desktop.notify('-u "$(date)"')
    *options, text = (tmp_path / "arguments").read_text().splitlines()
    assert ("--" in options, text) == (True, '-u "$(date)"')
