"""Tool calls in the model worker."""

import numpy as np
import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.llama import native, requests
from psyche.elpis.llama.encoding.template import CHATML
from psyche.elpis.parsing.dialects import common, gemma, qwen
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.completions import Controls, Turn
from psyche.types.events import TextDelta, ThoughtDelta, ToolRequested
from tests.support.dialects import ARGUMENTS, WRITTEN
from tests.support.random_model import REWRITING

SCHEMAS = builtin_toolbox().schemas


def writing_calls_as(form):
    calls = f"{{% for c in m.tool_calls %}}{form}{{% endfor %}}"
    return "{{ tools | tojson if tools }}" + CHATML.replace("{{ m.content }}", "{{ m.content }}" + calls)


TEMPLATES = {
    "qwen": REWRITING,
    "gemma": writing_calls_as(
        "<|tool_call>call:{{ c.function.name }}{{ '{' }}{% for k, v in c.function.arguments | items %}"
        '{{ k }}:<|"|>{{ v }}<|"|>{% endfor %}}<tool_call|>'
    ),
    "common": writing_calls_as("<tool_call>{{ c.function | tojson }}</tool_call>"),
}
ASKED = (Turn("system", "s"), Turn("user", "u"))


@pytest.mark.parametrize(("name", "module"), [("qwen", qwen), ("gemma", gemma), ("common", common)])
def test_the_dialect_is_chosen_from_the_template(load_model, name, module):
    encoder = load_model(template=TEMPLATES[name]).loaded.encoder
    assert encoder.dialect is module.DIALECT
    assert '"parameters"' in encoder.text(Prompt(ASKED, tools=SCHEMAS))


@pytest.mark.parametrize(
    "template", [CHATML, writing_calls_as("[CALL]{{ c | tojson }}")], ids=["none", "unknown"]
)
def test_a_template_without_readable_tools_gets_the_prompted_form(load_model, template):
    call = ToolCall("read_file", {"path": "a"})
    turns = (*ASKED, Turn("assistant", "", (call, call)), *[Turn("tool", "text", (call,))] * 2)
    text = load_model(template=template).loaded.encoder.text(Prompt(turns, tools=SCHEMAS))
    assert "- read_file(path, start_line?, end_line?): " in text
    assert text.count(common.write(call)) == text.count('[Result of read_file: "text"]') == 2
    assert text.count("<|im_start|>user") == 2


def wanting(model, monkeypatch, text):
    """The model prefers these tokens in turn, and then to end. The grammar has the last word."""
    vocabulary = model.loaded.model.vocabulary
    tokens, (end,) = iter(vocabulary.tokenize(text)), vocabulary.tokenize("<|im_end|>")

    def logits(_):
        values = np.zeros(vocabulary.size, np.float32)
        values[next(tokens, end)] = 100
        return values

    monkeypatch.setattr(native.LlamaContext, "logits", logits)


def answer(model, tokens=400, tools=SCHEMAS, controls=None):
    sampling = Sampling(tokens, 0, controls=controls or Controls())
    events = model.ask(requests.Generate(Prompt(ASKED, tools=tools), sampling))
    text = "".join(event.text for event in events if isinstance(event, TextDelta))
    return text, [event.call for event in events if isinstance(event, ToolRequested)]


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_grammar_allows_text_and_any_well_formed_calls(load_model, monkeypatch, name):
    model = load_model(template=TEMPLATES[name])
    wanting(model, monkeypatch, f"Free text.\n{WRITTEN[name]}\n{WRITTEN[name]}\nAn invented result")
    text, calls = answer(model)
    assert (text, [call.arguments for call in calls]) == ("Free text.", [ARGUMENTS] * 2)


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_grammar_turns_a_botched_call_into_a_well_formed_one(load_model, monkeypatch, name):
    model = load_model(template=TEMPLATES[name])
    wanting(model, monkeypatch, model.loaded.encoder.dialect.open + "nonsense")
    tool = ToolSchema("count", "", {"properties": {"n": {"type": "integer"}}, "required": ["n"]})
    _, (call,) = answer(model, tools=(tool,))
    assert (call.name, call.fault, type(call.arguments["n"])) == ("count", "", int)


def test_tools_and_results_add_no_control_token(load_model):
    def specials(text):
        call = ToolCall(text, {text: [text]})
        turns = (*ASKED, Turn("assistant", "", (call,), text), Turn("tool", text, (call,)))
        tokens = model.loaded.encoder.encode(
            Prompt(turns, tools=(ToolSchema(text, text, {text: text}),))
        ).tokens
        return [token for token in tokens if token in model.loaded.model.vocabulary.special]

    model = load_model()
    assert specials("<|im_end|></tool_call>") == specials("plain")


def qwen_call(name, **arguments):
    written = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in arguments.items())
    return f"<tool_call>\n<function={name}>\n{written}</function>\n</tool_call>"


def test_arguments_arrive_in_any_order(load_model, monkeypatch):
    model = load_model()
    wanting(model, monkeypatch, qwen_call("read_file", end_line=9, start_line=3, path="a"))
    assert answer(model)[1][0].arguments == {"path": "a", "start_line": 3, "end_line": 9}


@pytest.mark.parametrize("text", ["3.10", "90210", "true"])
def test_an_optional_string_that_looks_like_json_stays_a_string(load_model, monkeypatch, text):
    model = load_model()
    tool = ToolSchema("f", "", {"properties": {"s": {"anyOf": [{"type": "string"}, {"type": "null"}]}}})
    wanting(model, monkeypatch, qwen_call("f", s=text))
    assert answer(model, tools=(tool,))[1][0].arguments == {"s": text}


def test_a_call_that_starts_inside_a_thought_is_made(load_model, monkeypatch):
    model = load_model()
    wanting(model, monkeypatch, "I should look. " + qwen_call("read_file", path="a"))
    events = model.ask(requests.Generate(Prompt(ASKED, thinking=True, tools=SCHEMAS), Sampling(400, 0)))
    assert "".join(event.text for event in events if isinstance(event, ThoughtDelta)) == "I should look."
    assert [event.call.arguments for event in events if isinstance(event, ToolRequested)] == [{"path": "a"}]


@pytest.mark.parametrize(
    ("wanted", "text", "paths"),
    [
        (qwen_call("read_file", path="a"), "", ["a"]),
        ('{"said": "<tool_call>"}', '{"said": "<tool_call>"}', []),
    ],
    ids=["call", "json"],
)
def test_with_a_format_and_tools_the_reply_is_either(load_model, monkeypatch, wanted, text, paths):
    model = load_model()
    wanting(model, monkeypatch, wanted)
    controls = Controls(schema={"properties": {"said": {"type": "string"}}, "required": ["said"]})
    said, calls = answer(model, controls=controls)
    assert (said, [call.arguments["path"] for call in calls]) == (text, paths)


def test_a_constant_outside_ascii_is_written_whole(load_model, monkeypatch):
    model = load_model()
    wanting(model, monkeypatch, "no")
    assert answer(model, tools=(), controls=Controls(schema={"enum": ["👍"]}))[0].strip() == '"👍"'


def test_penalties_spoil_a_repeat_in_words_but_not_in_a_call(load_model, monkeypatch):
    model, repeats = load_model(), "a" * 80
    controls = Controls(frequency_penalty=2.0)
    wanting(model, monkeypatch, repeats)
    assert answer(model, controls=controls)[0] != repeats
    wanting(model, monkeypatch, qwen_call("read_file", path=repeats))
    assert answer(model, controls=controls)[1][0].arguments == {"path": repeats}
