import json

import pytest

from psyche.types.calls import ToolResult
from psyche.types.errors import InputError
from psyche.types.events import ThoughtDelta
from psyche.types.messages import EVERYTHING, Attachment, Summary
from tests.support.minds import Rig, files_holding, until
from tests.support.scripted import HANG, call

SECRET = "My locker code is zanzibar."


async def forget_all_offered(rig, memory_id):
    await rig.mind.memory.forget(
        [candidate.id for candidate in await rig.mind.memory.forget_candidates(memory_id)]
    )


async def texts(rig):
    return sorted(memory.text for memory in await rig.mind.memory.latest(EVERYTHING))


async def test_forgetting_takes_what_was_derived_and_leaves_the_text_in_no_file(rig):
    rig.backend.dreams.append("I dream of zanzibar.")
    await rig.say(SECRET)
    said = rig.messages[0]
    rig.store.summaries.add(Summary(rig.episode, 2, "The code is zanzibar.", rig.now), [said.id])
    await rig.mind.dream()
    await rig.mind.memory.pin((await rig.fact("zanzibar")).id, True)
    await rig.mind.history.rename_episode(rig.episode, "About zanzibar")
    await rig.say("Unrelated.")
    rig.home.database.with_suffix(".format0.bak").write_text(SECRET)
    assert files_holding(rig.home, "zanzibar")

    await rig.mind.memory.forget([said.id])
    assert files_holding(rig.home, "zanzibar") == []
    assert await texts(rig) == ["Noted.", "Noted.", "Unrelated."]
    (kept,) = rig.backend.kept
    assert ("Unrelated." in str(kept), "zanzibar" in str(kept), rig.backend.closed) == (True, False, False)
    await rig.say("Hello again.")
    assert "zanzibar" not in str(rig.backend.generated[-1])


async def test_a_note_loses_what_is_forgotten_and_the_reply_that_used_it_is_offered(rig):
    await rig.say(SECRET)
    secret = rig.messages[0]
    await rig.new_episode()
    rig.backend.replies.append("It begins with z.")
    await rig.say("What is my locker code?")
    assert "zanzibar" in str(rig.backend.generated[-1])
    offered = {
        candidate.text: candidate.reason
        for candidate in await rig.mind.memory.forget_candidates(secret.id[:8])
    }
    assert offered[SECRET] == ""
    assert offered["It begins with z."] == "answered or recalled it"

    await rig.mind.memory.forget([secret.id])
    await rig.say("Thanks.")
    assert "zanzibar" not in str(rig.backend.generated[-1])
    assert "It begins with z." in await texts(rig)


async def test_copies_in_thoughts_files_tools_and_discarded_messages_are_offered(rig):
    await rig.say(SECRET)
    secret = rig.messages[0]
    await rig.mind.clear_context(rig.episode)
    await rig.say(f"Again: {SECRET.upper()}")
    await rig.mind.discard_last(rig.episode)
    rig.backend.replies.extend(
        [[ThoughtDelta(SECRET), "Hm."], [call("search", pattern=SECRET)], [call("ls")]]
    )
    for text in ("One", "Two", "Three"):
        await rig.say(text)
    await rig.mind.report(rig.messages[-1].calls[0].id, ToolResult("ok", "", SECRET))
    await rig.mind.send(rig.episode, "See this", "test", [Attachment("a.txt", SECRET)])

    await forget_all_offered(rig, secret.id)
    assert files_holding(rig.home, "zanzibar") == files_holding(rig.home, "ZANZIBAR") == []
    assert {"One", "Two", "Three"} <= set(await texts(rig))


async def test_words_are_traced_only_as_words_and_the_subject_is_not_ticked(rig):
    for text in ("Ann is my aunt.", "I am planning a trip.", "My aunt is a vet."):
        await rig.say(text)
    assert [t.text for t in await rig.mind.memory.forget_candidates_for_text("ann")] == [
        "Ann is my aunt.",
        "Noted.",
    ]
    offered = {t.text: t.likely for t in await rig.mind.memory.forget_candidates_for_text("aunt is a vet")}
    assert (offered["My aunt is a vet."], offered["Ann is my aunt."]) == (True, False)


async def test_a_reply_that_shares_only_a_stock_phrase_is_not_ticked(rig):
    stock = "I am glad to hear that you are having such fun with your lovely new friend"
    rig.backend.replies.extend([f"{stock} Biscuit.", f"{stock} Vandersloot."])
    await rig.say("We have a cat.")
    await rig.say("I saw the dentist.")
    offered = [
        (t.kind, t.text.split()[-1], t.likely)
        for t in await rig.mind.memory.forget_candidates_for_text("Vandersloot")
    ]
    assert offered == [("reply", "Vandersloot.", True), ("reply", "Biscuit.", False)]


async def test_forgetting_ends_a_dream_that_is_using_the_memory(home):
    async with Rig(home, dreams={"idle_seconds": 0.01}) as rig:
        rig.backend.dreams.append(["I dream of zanzibar", HANG])
        await rig.say(SECRET)
        await rig.attend()
        await until(lambda: any("zanzibar" in str(event) and "Delta" in str(event) for event in rig.events))
        await forget_all_offered(rig, rig.messages[0].id)
        assert files_holding(home, "zanzibar") == []


async def test_an_edit_erases_the_old_text_and_the_new_is_found(rig):
    await rig.say(SECRET)
    await rig.mind.memory.edit(rig.messages[0].id, "My locker code is timbuktu.")
    assert files_holding(rig.home, "zanzibar") == []
    assert (await rig.mind.memory.search("timbuktu", 1))[0].excerpt.memory.id == rig.messages[0].id
    with pytest.raises(InputError, match="empty"):
        await rig.mind.memory.edit(rig.messages[0].id, " ")


async def test_an_import_does_not_bring_back_what_was_forgotten_until_a_wipe(rig, tmp_path):
    (outside := tmp_path / "in.jsonl").write_text(json.dumps({"role": "user", "content": SECRET}))
    await rig.import_file(outside)
    (own := tmp_path / "own.jsonl").write_text("\n".join(await rig.exported()))
    await rig.mind.memory.forget([(await rig.mind.memory.latest(EVERYTHING))[0].id])
    assert (await rig.import_file(outside))[0] == (await rig.import_file(own))[0] == 0
    assert files_holding(rig.home, "zanzibar") == []
    await rig.mind.memory.wipe()
    assert await rig.exported() == []
    assert (await rig.import_file(outside))[0] == 1


@pytest.mark.parametrize("prune", [False, True])
async def test_pruning_is_opt_in_and_takes_only_the_trivial_unpinned_and_unused(home, prune):
    async with Rig(home, memory={"prune": prune}, mood={"enabled": False}) as rig:
        for text in ("Trivial.", "Pinned.", "Remember the milk.", "A walrus swam by."):
            await rig.say(text)
        await rig.mind.memory.pin(rig.messages[2].id, True)
        rig.pass_time(days=50)
        await rig.new_episode()
        await rig.say("Walrus?")
        rig.pass_time(days=41)
        await rig.attend()
        kept = set(await texts(rig))
        assert {"Pinned.", "Remember the milk.", "A walrus swam by.", "Walrus?"} <= kept
        assert ("Trivial." in kept) != prune


async def test_a_title_that_holds_the_words_is_offered_and_erased(rig):
    await rig.say("Hello")
    await rig.say(SECRET)
    await rig.mind.history.rename_episode(rig.episode, "Zanzibar and so on")
    assert "title" in [
        candidate.kind for candidate in await rig.mind.memory.forget_candidates(rig.messages[2].id)
    ]
    await rig.mind.memory.forget(
        [candidate.id for candidate in await rig.mind.memory.forget_candidates_for_text("zanzibar")]
    )
    assert files_holding(rig.home, "anzibar") == []
    assert [episode.title for episode in await rig.mind.history.episodes("", 9)] == ["Hello"]


async def test_forgetting_a_message_takes_its_facts_people_topics_and_digest(rig):
    await rig.say("I keep bees.")
    await rig.say("My sister Zenobia lives in Zanzibar. I want to visit my sister Zenobia.")
    said = rig.messages[2]
    await rig.tell("Hello.")
    await rig.say("Hello again.")
    assert "Zenobia" in rig.backend.generated[-1].turns[0].content
    await rig.mind.memory.forget([said.id])
    assert [files_holding(rig.home, word) for word in ("Zenobia", "Zanzibar", "sister")] == [[]] * 3

    await rig.mind.dream()
    report = await rig.mind.beliefs.report()
    assert ([fact.text for fact in report.facts], report.entities) == (["I keep bees."], ())
    assert any("bees" in text for text in await texts(rig) if text.startswith("The user"))


async def test_a_forgotten_fact_is_not_learned_again_and_what_it_replaced_stays_history(rig):
    await rig.tell("I live in Leeds.", "I moved to Oslo.", "I moved to Rome.")
    await rig.mind.memory.forget([(await rig.fact("Oslo")).id])
    await rig.mind.dream()
    assert await rig.facts() == {"I live in Leeds.": "superseded", "I moved to Rome.": "current"}
    await rig.mind.memory.forget([(await rig.fact("Rome")).id])
    assert await rig.facts() == {"I live in Leeds.": "superseded"}
    assert not any(
        hit.excerpt.annotation is None for hit in await rig.mind.memory.search("I live in Leeds.", 1)
    )


async def test_an_edited_message_is_read_again_and_an_edited_fact_is_the_users_own(rig):
    await rig.tell("My cat is called Zanzibar.", "I live in Leeds.")
    await rig.mind.memory.edit((await rig.fact("cat")).receipts[0].message_id, "My cat is called Mog.")
    await rig.mind.memory.edit((await rig.fact("Leeds")).id, "I live in York.")
    await rig.mind.dream()
    assert files_holding(rig.home, "Zanzibar") == []
    assert await rig.facts() == {"My cat is called Mog.": "current", "I live in York.": "current"}
    assert (await rig.fact("York")).belief.author == "user"
    assert {entity.name for entity in (await rig.mind.beliefs.report()).entities} == {"Mog", "York"}


async def test_a_reply_that_only_had_a_memory_among_many_in_view_is_offered_unticked(rig):
    for maker in ("Ames", "Boll", "Cray", "Dunn"):
        await rig.say(f"{maker} sells kites.")
    for reply in ("Try Ames.", "Try the market."):
        await rig.new_episode()
        rig.backend.replies.append(reply)
        await rig.say("Who sells kites?")
    (ames,) = (excerpt.memory for excerpt in rig.messages[0].recalled if excerpt.text.startswith("Ames"))
    offered = {one.text: one.likely for one in await rig.mind.memory.forget_candidates(ames.id)}
    assert (offered["Noted."], offered["Try Ames."], offered["Try the market."]) == (True, True, False)


@pytest.mark.parametrize(
    ("words", "meant", "other"),
    [
        ("Ann", "It was ANN's idea.", "The annual planning."),
        ("Dr Quillon", "I saw Dr. Quillon at the eye clinic.", "I saw Dr. Smith at the eye clinic."),
        ("zoe", "Zoë rang.", "A zoetrope."),
        ("Don", "Don rang.", "I don't mind."),
        ("555 1234", "Ring 5551234.", "Ring 555 12345."),
        ("Анна", "Анна звонила.", "Ванна полна."),
        ("绿茶", "我想喝绿茶。", "我想喝水。"),
        ("דנה", "דיברתי עם אמא ודנה", "דנהל"),
    ],
)
async def test_only_whole_words_are_ticked_whatever_their_case_and_punctuation(rig, words, meant, other):
    await rig.live([meant], [other], sleep=False)
    offered = await rig.mind.memory.forget_candidates_for_text(words)
    assert [candidate.text for candidate in offered if candidate.likely] == [meant]


@pytest.mark.parametrize(("words", "count"), [("that", 3), ("work", 30)])
async def test_a_wide_match_ticks_nothing(rig, words, count):
    await rig.live([f"That was day {number} at work." for number in range(count)], sleep=False)
    offered = await rig.mind.memory.forget_candidates_for_text(words)
    assert [candidate.likely for candidate in offered] == [False] * count
