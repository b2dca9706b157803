"""Whatever a model wants to write, a schema's grammar lets out only what fits, and all that fits."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from psyche.agent import tool_index
from psyche.agent.servers.listing import read_listing
from psyche.elpis.llama import native
from psyche.elpis.llama.sampling_defaults import SamplerSettings
from psyche.elpis.parsing.dialects import common, gemma, qwen
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.elpis.parsing.grammar.builder import reply_grammar
from psyche.types.calls import ToolSchema
from psyche.types.errors import InputError
from tests.support.mcp_server import BOOKING, TOOLS

SCALARS = st.sampled_from(
    [
        {"type": "boolean"},
        {"type": ["null", "boolean"]},
        {"type": "integer", "minimum": -12, "exclusiveMaximum": 1034},
        {"type": "string", "minLength": 2, "maxLength": 4},
        {"type": "string", "pattern": r"^[a-c]{2}-\d\d?$"},
        {"type": "string", "format": "uuid"},
        {"enum": ["👍", "3.10", 7, None]},
        {"$ref": "#/$defs/colour"},
    ]
)


def objects(values):
    properties = st.dictionaries(st.sampled_from(["a", "b", "long_name", "é", "x-y"]), values, max_size=4)
    return st.builds(
        lambda keys, n: {"type": "object", "properties": keys, "required": list(keys)[:n]},
        properties,
        st.integers(0, 4),
    )


def arrays(values):
    return values.map(lambda item: {"type": "array", "items": item, "minItems": 1, "maxItems": 3})


VALUES = st.recursive(SCALARS, lambda inner: objects(inner) | arrays(inner), max_leaves=5)
SCHEMAS = objects(VALUES).map(lambda schema: schema | {"$defs": {"colour": {"enum": ["red", "blue"]}}})


@pytest.fixture
def write(load_model):
    """Writes under a grammar, preferring the tokens of a text and then tokens at random."""
    vocabulary = load_model().loaded.model.vocabulary
    greedy = SamplerSettings(temperature=0)
    (end,) = vocabulary.tokenize("<|im_end|>")

    # Other bytes, taken at random, would seldom be UTF-8. A "<" may begin a tag, and is miscounted.
    pieces = [vocabulary.piece(token, show_control=True) for token in range(vocabulary.size)]
    is_plain = np.array([piece.isascii() and b"<" not in piece for piece in pieces])

    def write(grammar, seed=0, wanted=""):
        sampler = native.Sampler(vocabulary, greedy, greedy, set(vocabulary.special) - {end})
        sampler.constrain(grammar)
        random, preferred, written = np.random.default_rng(seed), iter(vocabulary.tokenize(wanted)), b""
        for _ in range(5000):
            logits = random.random(vocabulary.size, np.float32) * is_plain
            logits[next(preferred, end)] = 2
            if (token := sampler.sample(logits)) == end:
                break
            written += vocabulary.piece(token, show_control=True)
        sampler.close()
        return written.decode(errors="replace")

    return write


@settings(max_examples=60)
@given(schema=SCHEMAS, seed=st.integers(0, 9))
def test_a_random_reply_fits_its_schema(write, schema, seed):
    Draft202012Validator(schema).validate(json.loads(write(reply_grammar(schema), seed)))


@settings(max_examples=60)
@given(schema=SCHEMAS, seed=st.integers(0, 9), dialect=st.sampled_from([qwen, gemma, common]))
def test_a_random_call_is_read_back_and_fits_its_schema(write, schema, seed, dialect):
    tools = [ToolSchema("f", "", schema)]
    splitter = CallSplitter(dialect.DIALECT, tools)
    written = dialect.DIALECT.open + write(dialect.DIALECT.grammar(tools), seed)
    (event,) = splitter.feed(written) + splitter.finish()
    assert not event.call.fault
    Draft202012Validator(schema).validate(event.call.arguments)


def gemma_value(value):
    match value:
        case str():
            return f'<|"|>{value}<|"|>'
        case list():
            return f"[{','.join(map(gemma_value, value))}]"
        case dict():
            return "{" + ",".join(f"{key}:{gemma_value(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def after_opening_tag(dialect, name, arguments):
    if dialect is gemma:
        return f"call:{name}{gemma_value(arguments)}<tool_call|>"
    if dialect is common:
        return json.dumps({"name": name, "arguments": arguments}) + "</tool_call>"
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}
    parameters = "".join(f"\n<parameter={key}>\n{text}\n</parameter>" for key, text in texts.items())
    return f"<function={name}>{parameters}\n</function>\n</tool_call>"


@pytest.mark.parametrize("dialect", [qwen, gemma, common])
@pytest.mark.parametrize("through_index", [False, True])
def test_an_mcp_tool_with_awkward_arguments_can_be_called(write, dialect, through_index):
    listed = [tool for tool in read_listing("inn", TOOLS) if not tool.fault]
    tools = [*(tool.schema for tool in listed), tool_index.USE_TOOL]
    name, arguments = next(tool.schema.name for tool in listed if tool.name == "book a/table"), BOOKING
    if through_index:
        name, arguments = "use_tool", {"name": name, "arguments": arguments}
    written = write(dialect.DIALECT.grammar(tools), wanted=after_opening_tag(dialect, name, arguments))
    splitter = CallSplitter(dialect.DIALECT, tools)
    (event,) = splitter.feed(dialect.DIALECT.open + written) + splitter.finish()
    assert (event.call.name, event.call.arguments) == (name, arguments)


@given(low=st.integers(-2000, 2000), span=st.integers(0, 2000), number=st.integers(-2100, 4100))
def test_an_integer_is_let_through_only_within_its_range(write, low, span, number):
    grammar = reply_grammar({"type": "integer", "minimum": low, "maximum": low + span})
    for tried in (number, low - 1, low, low + span, low + span + 1):
        assert (int(write(grammar, wanted=str(tried))) == tried) == (low <= tried <= low + span)


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"$ref": "#"}, "circle"),
        ({"$ref": "other.json"}, "does not begin with #"),
        ({"pattern": "(?=a)"}, "looks ahead"),
        ({"enum": []}, "no value can fit"),
        ({"type": "object", "properties": 3}, "malformed"),
    ],
)
def test_a_format_that_cannot_be_followed_says_why(schema, reason):
    with pytest.raises(InputError, match=reason):
        reply_grammar(schema)
