import json
import urllib.request

import pytest

from psyche.agent.tool import Tool, ToolError
from psyche.agent.toolbox import Toolbox, builtin_toolbox
from psyche.types.calls import ToolCall, ToolResult, ToolSchema
from psyche.types.events import ToolRequested

BOOKING = {
    "type": "object",
    "properties": {
        "context": {"type": "string"},
        "self": {"type": "boolean"},
        "budget": {"type": "number", "minimum": 0},
        "seats": {"type": "integer"},
        "meal": {"enum": ["lunch", "dinner"]},
        "guests": {"type": "array", "items": {"$ref": "#/$defs/guest"}, "uniqueItems": True},
        "host": {"anyOf": [{"$ref": "#/$defs/guest"}, {"type": "null"}]},
        "table": {"oneOf": [{"type": "integer", "maximum": 9}, {"type": "number", "minimum": 100}]},
        "comment": {"type": ["string", "null"]},
    },
    "required": ["context", "comment"],
    "$defs": {
        "guest": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
            "required": ["name"],
            "additionalProperties": False,
        }
    },
}
LEAST = {"context": "birthday", "comment": None}


def echo_tool(parameters):
    async def run(context, arguments):
        return ToolResult("ok", "booked", json.dumps(arguments))

    return Tool(ToolSchema("book", "Book a table.", parameters), lambda arguments: "Booking", run)


def refusal(parameters, arguments):
    toolbox, call = Toolbox([echo_tool(parameters)]), ToolCall("book", arguments)
    with pytest.raises(ToolError) as refused:
        toolbox.resolve(call)
    assert toolbox.describe(call) == "A tool call that could not be used"
    return str(refused.value)


async def test_the_agent_offers_and_runs_the_tools_that_it_is_handed(rig, equip):
    arguments = {
        "context": "birthday",
        "self": False,
        "budget": 12.5,
        "meal": "dinner",
        "guests": [{"name": "Ann", "age": 7}],
        "comment": None,
        "unlisted": "allowed, since the schema does not forbid it",
    }
    tool = echo_tool(BOOKING)
    rig.backend.replies.append([ToolRequested(ToolCall("book", arguments | {"seats": None}))])
    await equip(rig, Toolbox([tool])).say()
    assert rig.backend.generated[0].tools == (tool.schema,)
    assert json.loads(rig.backend.generated[1].turns[-1].content) == arguments


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"context": None}, "book needs context."),
        ({"self": "true"}, "self must be of type boolean."),
        ({"budget": True}, "budget must be of type number."),
        ({"budget": -1}, "budget must be at least 0."),
        ({"seats": 1.5}, "seats must be of type integer."),
        ({"comment": 3}, "comment must be of type string or null."),
        ({"meal": "tea"}, 'meal must be one of ["lunch", "dinner"].'),
        ({"guests": "Ann"}, "guests must be of type array."),
        ({"guests": [{"name": "Ann"}, {}]}, "guests[1] needs name."),
        ({"guests": [{"name": None}]}, "guests[0].name must be of type string."),
        ({"guests": [{"name": "Ann", "pet": 1}]}, "guests[0] takes no pet. It takes name, age."),
        ({"guests": [{"name": "Ann"}] * 2}, 'guests must fit this JSON Schema: {"uniqueItems": true}.'),
        ({"guests": [{"name": "A\0"}]}, "guests must not hold a NUL character."),
        ({"unlisted": {"a\0": 1}}, "unlisted must not hold a NUL character."),
        ({"host": "Ann"}, "host must be of type object or null."),
        ({"host": {"name": 3}}, "host.name must be of type string."),
        ({"table": 50}, "table must be at most 9. Or: table must be at least 100."),
    ],
)
def test_a_wrong_argument_is_named_with_what_it_must_be(arguments, said):
    assert refusal(BOOKING, LEAST | arguments) == said


def test_missing_arguments_are_named_together_and_first():
    assert refusal(BOOKING, {"seats": "two"}) == "book needs context and comment."


def test_an_argument_that_the_schema_rules_out_is_refused():
    assert "never allowed" in refusal({"properties": {"seats": False}}, {"seats": 2})
    assert "never allowed" in refusal({"properties": {"seats": {"anyOf": [False]}}}, {"seats": 2})


def test_a_schema_is_read_in_the_draft_that_it_names():
    parameters = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"pair": {"items": [{"type": "string"}, {"type": "integer"}]}},
    }
    assert refusal(parameters, {"pair": ["a", "b"]}) == "pair[1] must be of type integer."


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
@pytest.mark.parametrize("target", ["https://schemas.invalid/seats.json", "file:///seats.json"])
def test_a_reference_to_another_document_is_never_fetched(monkeypatch, keyword, target):
    fetched = []
    monkeypatch.setattr(urllib.request, "urlopen", fetched.append)
    assert "refers to another document" in refusal({"properties": {"seats": {keyword: target}}}, {"seats": 2})
    assert fetched == []


@pytest.mark.parametrize(
    "parameters",
    [{"type": "table"}, {"properties": []}, {"$schema": 7}, {"$ref": "#/$defs/gone"}, {"$ref": "#"}],
)
def test_a_broken_schema_is_an_error_for_the_model(parameters):
    assert "its schema" in refusal(parameters, {})


def test_two_tools_cannot_share_a_name():
    with pytest.raises(ValueError, match="same name"):
        Toolbox([echo_tool(BOOKING), echo_tool({})])


async def test_a_built_in_tool_takes_a_whole_float_as_an_integer_and_null_as_absent(hands):
    (hands.folder / "a").write_text("one\ntwo\nthree\n")
    assert (await hands.use("read_file", path="a", start_line=2.0, end_line=2.0)).output == "two"
    assert (await hands.use("read_file", path="a", start_line=None, end_line=1)).output == "one"
    assert (await hands.use("read_file", path=None)).summary == "read_file needs path."
    assert "must be of type integer" in (await hands.use("read_file", path="a", end_line=True)).output


@pytest.mark.parametrize("key", ["context", "self"])
def test_a_built_in_tool_refuses_unknown_arguments_without_a_longer_schema(key):
    toolbox = builtin_toolbox()
    with pytest.raises(ToolError, match=f"list_directory takes no {key}. It takes path."):
        toolbox.resolve(ToolCall("list_directory", {key: "x"}))
    assert {tuple(schema.parameters) for schema in toolbox.schemas} == {("type", "properties", "required")}
