"""Every way of reusing a cache must give the logits of a fresh run, for fewer tokens evaluated."""

from dataclasses import replace

import numpy as np
import pytest

from psyche.elpis.llama import native, requests, saved_cache
from psyche.elpis.llama.cache import MAX_CHECKPOINTS
from psyche.types.events import PromptProgress, TextDelta
from psyche.workers.job import CancelledError

SYSTEM = "You are a patient companion. " * 8
STORY = "The ferry left at dawn and the gulls followed it out to sea. " * 6
FRAME = 50
"""A token count above what the template adds around one exchange, and below each test text's length."""

pytestmark = pytest.mark.parametrize("architecture", ["qwen35", "gemma3", "llama"])


@pytest.fixture
def model(load_model, architecture):
    return load_model(architecture)


@pytest.fixture
def reads(model, load_model, architecture, logits, monkeypatch):
    """Answers a prompt, checks the logits against a fresh model's, and returns the tokens evaluated."""
    evaluate, counts = native.LlamaContext.evaluate, []

    def counting(self, tokens, position, abort):
        counts.append(len(tokens))
        evaluate(self, tokens, position, abort)

    monkeypatch.setattr(native.LlamaContext, "evaluate", counting)

    def check(*contents):
        logits.clear()
        counts.clear()
        usage = model.generate(*contents)[-1].usage
        evaluated = sum(counts) - usage.completion_tokens
        assert evaluated == usage.prompt_tokens - usage.cached_tokens
        reused = logits[0]
        logits.clear()
        load_model(architecture).generate(*contents)
        np.testing.assert_allclose(reused, logits[0], atol=0.02)
        return evaluated

    return check


def test_the_logits_do_depend_on_early_text(model, logits):
    model.generate(SYSTEM, STORY, tokens=1)
    model.generate(SYSTEM.replace("patient", "furious"), STORY, tokens=1)
    assert np.abs(logits[0] - logits[1]).max() > 0.1


def test_a_turn_reads_only_the_last_reply_and_the_new_message(model, reads):
    model.generate(SYSTEM, STORY)
    assert reads(SYSTEM, STORY, "Lovely.", "And then?") < 20 + 2 * FRAME


def test_reading_the_reply_back_leaves_only_the_new_message(model, reads):
    history = [SYSTEM]
    for turn in range(5):
        history.append(f"Question {turn}?")
        if turn:
            assert reads(*history) < FRAME
        else:
            reads(*history)
        history.append(STORY)
        model.warm(*history)
    assert len(model.loaded.lanes.chat._checkpoints) <= MAX_CHECKPOINTS


def test_a_dream_costs_the_chat_nothing(model, reads):
    model.generate(SYSTEM, STORY)
    model.warm(SYSTEM, STORY, STORY)
    model.generate("You are dreaming.", "The sea.", lane="background")
    assert reads(SYSTEM, STORY, STORY, "Next?") < FRAME


def test_changing_the_last_message_keeps_what_came_before(model, reads):
    model.generate(SYSTEM, STORY, "Yes.", STORY)
    model.warm(SYSTEM, STORY, "Yes.", STORY, STORY)
    assert reads(SYSTEM, STORY, "Yes.", "No.") < FRAME


def test_a_new_episode_keeps_the_system_turn(model, reads):
    history = [SYSTEM]
    for _ in range(4):
        model.generate(*history, STORY)
        history += [STORY, "Yes."]
        model.warm(*history)
    assert reads(SYSTEM, "Hello.") < FRAME


def test_the_same_prompt_again_reads_only_its_end(model, reads):
    model.generate(SYSTEM, STORY)
    assert reads(SYSTEM, STORY) < FRAME


def test_an_unrelated_prompt_is_read_afresh(model, reads):
    model.generate(SYSTEM, STORY)
    assert reads("Something else.", STORY) > len(STORY)


def test_a_reply_stopped_midway_keeps_the_prompt(model, reads):
    def stop(answer, job):
        if isinstance(answer, TextDelta):
            job.cancel()

    with pytest.raises(CancelledError):
        model.generate(SYSTEM, STORY, on_answer=stop, grammar='root ::= "a"{12}')
    assert reads(SYSTEM, STORY, "a", "Go on.") < 2 * FRAME


def test_a_batch_aborted_inside_llama_cpp_keeps_most_of_a_long_prompt(model, reads):
    def stop(answer, job):
        if isinstance(answer, PromptProgress) and answer.read > 1500:
            job.cancel()  # Nothing checks the job before the next batch, so the abort flag must stop it.

    with pytest.raises(CancelledError) as stopped:
        model.generate(SYSTEM, STORY * 5, on_answer=stop)
    assert stopped.traceback[-1].name == "evaluate"
    assert reads(SYSTEM, STORY * 5) < len(SYSTEM + STORY * 5) - 1200 + FRAME


def test_the_next_prompt_warms_beside_the_old_one_and_then_takes_over(model, reads):
    compacted = (f"{SYSTEM} Earlier: a ferry.", STORY, "Yes.")
    model.warm(SYSTEM, STORY, "So.", STORY, "Yes.")
    model.warm(*compacted, lane="upcoming")
    assert reads(SYSTEM, STORY, "So.", STORY, "Yes.", "Still?") < FRAME
    assert reads(*compacted, "Now?") < FRAME


def test_conversations_that_take_turns_keep_their_caches_up_to_a_point(model, reads):
    model.generate(SYSTEM, STORY)
    for other in "abc":
        model.generate(other * 200, STORY, conversation=other)
    assert reads(SYSTEM, STORY, "Lovely.", "And then?") < 20 + 2 * FRAME
    for other in "defg":
        model.generate(other * 200, STORY, conversation=other)
    assert reads(SYSTEM, STORY, "Lovely.", "And then?") > len(STORY)


def test_a_draft_that_was_read_ahead_leaves_only_its_end(model, reads, draft_of):
    model.generate(SYSTEM, "Hello")
    for draft in (STORY[:40], "Scrap that", STORY[:100], STORY.rstrip()):
        model.ask(requests.Warm(draft_of(SYSTEM, "Hello", "Hi.", draft)))
    assert reads(SYSTEM, "Hello", "Hi.", STORY + "End") < FRAME


def test_enter_does_not_abort_the_last_word_of_a_draft(model, reads, draft_of):
    model.ask(requests.Warm(draft_of(SYSTEM, STORY[:100])))
    with pytest.raises(CancelledError) as stopped:
        model.ask(requests.Warm(draft_of(SYSTEM, STORY[:110])), on_answer=lambda _, job: job.cancel())
    assert stopped.traceback[-1].name != "evaluate"
    assert reads(SYSTEM, STORY[:110]) < FRAME


def test_a_saved_cache_serves_the_next_run_but_not_if_it_is_damaged(
    load_model, architecture, logits, tmp_path, draft_of
):
    def run():
        fresh = load_model(architecture, cache_folder=tmp_path / "saved")
        logits.clear()
        return fresh, fresh.generate(SYSTEM, STORY, "Lovely.", "And then?")[-1].usage, logits[0]

    first, _, expected = run()
    first.ask(requests.Warm(draft_of(SYSTEM, STORY, "Lovely.", "An unsent draft")))
    assert first.ask(requests.Save(replace(draft_of(SYSTEM, STORY, "Lovely."), is_draft=False))) == [True]
    (file,) = (tmp_path / "saved").iterdir()
    assert "unsent" not in first.text(saved_cache.read(file).tokens)
    _, usage, restored = run()
    assert usage.prompt_tokens - usage.cached_tokens < 2 * FRAME
    np.testing.assert_allclose(restored, expected, atol=0.02)
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2] + b"damage" + data[len(data) // 2 + 6 :])
    assert run()[1].cached_tokens == 0
