import pytest

from psyche.elpis.backend import Sampling
from psyche.elpis.llama import native, requests
from psyche.types.events import TextDelta, ThoughtDelta
from tests.elpis.llama.conftest import prompt


def said(events, kind=TextDelta):
    return "".join(event.text for event in events if isinstance(event, kind))


@pytest.fixture
def dictate(monkeypatch):
    """Makes the model sample these texts' tokens in turn, whatever its logits."""

    def dictate(model, text):
        tokens = iter(model.loaded.model.vocabulary.tokenize(text))
        monkeypatch.setattr(native.Sampler, "sample", lambda *_: next(tokens))

    return dictate


def test_emoji_and_korean_arrive_whole_from_single_bytes(load_model, dictate):
    model, text = load_model(), "안녕 👩‍👩‍👧 é"
    dictate(model, text + "<|im_end|>")
    events = model.generate("s", "u", tokens=100)
    assert said(events) == text
    assert (events[-1].finish_reason, events[-1].usage.completion_tokens) == ("stop", len(text.encode()))


def test_a_reply_at_its_limit_is_marked_and_has_no_half_character(load_model, dictate):
    model = load_model()
    dictate(model, "ab안")
    events = model.generate("s", "u", tokens=4)
    assert (said(events), events[-1].finish_reason) == ("ab", "length")


def test_a_reply_stops_at_the_end_of_the_window(load_model):
    ended = load_model(context_tokens=512).generate("s", "u" * 400, tokens=999, grammar='root ::= "a"{999}')[
        -1
    ]
    assert ended.finish_reason == "length"
    assert ended.usage.prompt_tokens + ended.usage.completion_tokens == 512


def test_a_thought_is_kept_out_of_the_answer(load_model, dictate):
    model = load_model()
    dictate(model, "hmm\n</think>\n\nYes.<|im_end|>")
    events = model.generate("s", "u", thinking=True, tokens=100)
    assert (said(events, ThoughtDelta), said(events)) == ("hmm", "Yes.")


def test_a_model_that_ends_inside_its_thought_still_answers(load_model, dictate):
    model = load_model()
    dictate(model, "hmm<|im_end|>Yes.<|im_end|>")
    events = model.generate("s", "u", thinking=True, tokens=100)
    assert (said(events, ThoughtDelta), said(events)) == ("hmm", "Yes.")


def test_an_endless_thought_leaves_room_for_an_answer(load_model, dictate):
    model = load_model()
    dictate(model, "a" * 100)
    events = model.generate("s", "u", thinking=True, tokens=30)
    assert (len(said(events, ThoughtDelta)), len(said(events))) == (20, 6)


def test_with_thinking_off_the_model_cannot_open_a_thought(load_model, monkeypatch):
    model, logits = load_model(), native.LlamaContext.logits
    (think,) = model.loaded.model.vocabulary.tokenize("<think>")

    def keen(self):
        values = logits(self).copy()
        values[[think, ord("x")]] = 1000, 900
        return values

    monkeypatch.setattr(native.LlamaContext, "logits", keen)
    events = model.generate("s", "u", tokens=3)
    assert (said(events, ThoughtDelta), said(events)) == ("", "xxx")


@pytest.mark.parametrize(("lead", "reply"), [(3, "x[["), (8, "[[[")])
def test_an_unwanted_opening_is_written_only_by_a_model_that_is_sure(load_model, monkeypatch, lead, reply):
    model, logits = load_model("llama"), native.LlamaContext.logits

    def keen(self):
        values = logits(self).copy()
        values[[ord("["), ord("x")]] = 20 + lead, 20
        return values

    monkeypatch.setattr(native.LlamaContext, "logits", keen)
    request = requests.Generate(prompt("s", "u"), Sampling(3, 0, unwanted_opening="["))
    assert said(model.ask(request)) == reply


def test_a_grammar_decides_the_form(load_model):
    events = load_model().generate("s", "u", tokens=50, grammar='root ::= "yes " [0-9]{3}')
    assert said(events)[:4] == "yes "
    assert said(events)[4:].isdigit()
    assert events[-1].finish_reason == "stop"
