"""Greetings about events, what dreams leave and notice, and the review."""

import json
from datetime import date

import pytest
from markdown_it import MarkdownIt

from psyche.types.errors import InputError
from psyche.types.feelings import Appraisal
from tests.support.scripted_learning import fact

WORRIED = Appraisal(-0.6, 0.6, 0.4, 0.9, 1, "anxiety", "stress", 0.9)
ANGUISHED = Appraisal(-0.9, 0.8, 0.2, 0.9, 1, "anxiety", "sadness", 0.9)
RELIEVED = Appraisal(0.8, 0.3, 0.4, 0.1, 0.3, "joy", "hope", 0.9)


async def say(rig, text, appraisal):
    await rig.say(text)
    rig.store.appraisals.set(rig.messages[-2].id, appraisal, None, provisional=False)


async def back_after(rig, **amount):
    rig.pass_time(**amount)
    await rig.new_episode()
    greeting = await rig.mind.greet(rig.episode)
    return greeting and greeting.text.removeprefix("Welcome back. ")


async def test_today_comes_first_then_yesterday_then_a_worry_and_nothing_twice(rig):
    await rig.say("my interview is tomorrow at 2pm")
    await rig.say("dentist on monday at 4pm")
    assert await back_after(rig, days=2) == "On your agenda today: “dentist” at 4 pm."
    assert await back_after(rig, minutes=5) is None
    assert (
        await back_after(rig, hours=1)
        == "Yesterday you had this on your agenda: “my interview”. How did it go?"
    )
    await say(rig, "My sister is unwell.", WORRIED)
    assert "My sister is unwell." in await back_after(rig, hours=1)
    assert await back_after(rig, hours=1) is None


async def test_what_the_user_has_already_told_of_is_not_asked_about(rig):
    await rig.say("my interview is tomorrow at 10am")
    await say(rig, "Mum had a scan and I am scared.", WORRIED)
    rig.pass_time(hours=30)
    await say(rig, "mum is all clear! and the interview went fine", RELIEVED)
    assert await back_after(rig, days=1) is None


async def test_a_worry_does_not_wait_for_a_day_that_is_far_off(rig):
    await say(rig, "mum's operation is on the 28th and im scared", WORRIED)
    assert await rig.mind.agenda.entries()
    assert (await back_after(rig, days=1)).startswith("Yesterday you")


async def test_a_painful_sentence_is_not_put_on_the_screen(rig):
    await say(rig, "dad's biopsy results are due tomorrow", ANGUISHED)
    rig.pass_time(days=1)
    greeting = await rig.mind.greet(rig.episode)
    assert greeting.discreet
    assert "biopsy" not in greeting.text


@pytest.mark.parametrize(
    ("worded", "is_used"),
    [
        ("Your interview is today at 2 pm. Ready?", True),
        ("Your interview with Google is today!", False),
        ("My interview is today.", False),
        ("Good luck with the interview tomorrow!", False),
        ("Lovely weather, isn't it?", False),
    ],
)
async def test_the_model_words_it_ahead_and_only_from_its_sources(rig, worded, is_used):
    rig.backend.greetings.append(json.dumps({"greeting": worded}))
    await rig.tell("my interview is tomorrow at 2pm")
    asked = len(rig.backend.generated)
    assert await back_after(rig, days=1) == (
        worded if is_used else "On your agenda today: “my interview” at 2 pm."
    )
    assert len(rig.backend.generated) == asked


async def test_dreams_leave_a_resolved_worry_and_vary_their_sources(rig):
    await say(rig, "Mum had a scan and I am really scared.", WORRIED)
    await say(rig, "Mum is all clear, thank goodness for that!", RELIEVED)
    for thing in ("grey herons", "brass keys", "night buses", "fresh loaves", "blue paints"):
        await rig.say(f"It was all about those {thing}.")
    sources = [source.text for _ in range(3) for source in (await rig.mind.dream()).sources]
    assert not any("scan" in text for text in sources)
    assert len(set(sources)) == 6


@pytest.mark.parametrize(("answer", "facts"), [("yes", 2), ("No.", 1), ("hm, maybe", 1)])
async def test_a_goal_that_has_gone_quiet_is_offered_once_and_kept_only_if_agreed(rig, answer, facts):
    rig.backend.readings.append([fact("I want to learn Welsh.", kind="goal")])
    await rig.tell("I want to learn Welsh.")
    rig.pass_time(days=30)
    for number in range(20):
        await rig.say(f"Note number {number}")
    assert [source.text for source in (await rig.mind.dream()).sources] == ["I want to learn Welsh."]
    assert (await back_after(rig, days=1)).endswith("Have you put it aside?")
    await rig.say(answer)
    assert len(await rig.facts()) == facts
    rig.pass_time(days=8)
    await rig.mind.dream()
    assert await back_after(rig, days=1) is None


async def test_a_feeling_that_follows_one_thing_is_noticed(rig):
    digest = {"summary": "", "title": "", "topics": [{"name": "choir", "category": "creative"}]}
    for _ in range(3):
        await say(rig, "choir was wonderful again", RELIEVED)
        rig.backend.digests.append(json.dumps(digest))
        await rig.tell()
        rig.pass_time(days=1)
        await rig.new_episode()
    assert "You sound glad whenever “choir” comes up" in await back_after(rig, days=1)


async def test_a_review_cites_its_days_and_keeps_text_as_text(rig):
    await say(rig, "My sister Ann is unwell, <b>really</b> *ill* [see](http://x).", WORRIED)
    await rig.tell("I live in Leeds.", "my interview is on monday", "we fly to Lisbon on 25 March")
    rig.pass_time(days=3)
    await rig.tell("I moved to Oslo.")
    review = await rig.mind.review()
    headings = [line for line in review.text.splitlines() if line.startswith("## ")]
    assert headings == ["## What happened", "## How you felt", "## People", "## What changed", "## Ahead"]
    assert "- **Monday 16 Mar.** On the agenda: my interview." in review.text
    assert all("Mar" in line for line in review.text.splitlines() if line.startswith("- "))
    html = MarkdownIt().render(review.text)
    assert not any(tag in html for tag in ("<b>", "<em>", "<a "))
    assert any("Ann" in source.text for source in review.sources)


async def test_an_empty_or_backward_period_says_so(rig):
    assert "Nothing was said" in (await rig.mind.review(date(2020, 1, 1), date(2020, 2, 1))).text
    with pytest.raises(InputError, match="no days"):
        await rig.mind.review(date(2026, 2, 1), date(2026, 1, 1))
