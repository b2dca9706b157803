from datetime import UTC, datetime, timedelta

import pytest

from psyche.mnemosyne.importance import asks_to_remember, vividness, weigh
from psyche.types.calls import ToolCall, ToolResult
from psyche.types.feelings import Appraisal, Mood
from psyche.types.messages import Message


def said(text, *outcomes):
    calls = tuple(ToolCall("x", {}, result=ToolResult(outcome, "", "")) for outcome in outcomes)
    return Message("e", 0, "user", text, datetime.now(UTC), "test", calls=calls)


@pytest.mark.parametrize(
    ("question", "reply", "mood", "importance"),
    [
        ("Hi", said("x" * 200, "denied"), Mood(0.5, -0.5), 0),
        ("Hi", said("x" * 201), None, 0.15),
        ("Hi", said("x" * 501), Mood(0, -0.6), 0.45),
        ("Note that", said("```"), None, 0.55),
        ("Hi", said("", "ok", "failed"), None, 0.35),
        ("Important", said("```" * 200, "failed"), None, 1),
    ],
)
def test_an_exchange_is_weighed(question, reply, mood, importance):
    assert weigh(said(question), [reply], None, mood) == importance
    salient = Appraisal(0, 1, 0, 1, 0, "joy", "hope", 1)
    assert weigh(said(question), [reply], salient, mood) == max(importance, 0.45)


def test_only_the_unremarkable_fade_and_never_to_nothing():
    assert [vividness(timedelta(n), 0.55, pinned=False) for n in (-1, 2, 999)] == pytest.approx(
        [1, 0.9025, 0.1]
    )
    assert vividness(timedelta(999), 0.56, pinned=False) == vividness(timedelta(999), 0, pinned=True) == 1


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Remember I'm allergic to penicillin", True),
        ("My locker is 12. Please remember that.", True),
        ("Can you remember that I live in Oslo?", True),
        ("Don't forget: bins on Friday", True),
        ("I need you to remember that I take insulin", True),
        ("Can you remember my locker is 42?", True),
        ("Remember the party is on 3 May, ok?", True),
        ("Can you remember my locker number?", False),
        ("Remember that time we talked about Rome", False),
        ("I can't sleep, remember", False),
        ("Do you remember my locker?", False),
        ("Remember my sister?", False),
        ("Remember when we spoke about Oslo.", False),
        ("I can't remember his name.", False),
    ],
)
def test_only_a_plain_request_is_one(text, asks):
    assert asks_to_remember(text) == asks
