"""Many tools in a small window, and the schemas that the model is shown."""

import json

import pytest

from psyche.agent.servers.listing import read_listing
from psyche.agent.tool import Tool
from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.backend import Prompt
from psyche.elpis.remote.openai_format import plain_prompt_fields, prompt_fields
from psyche.types.calls import Options, ToolResult, ToolSchema
from psyche.types.completions import Turn

TEXT = {"type": "string"}


def toolbox_with(count):
    async def run(context, arguments):
        return ToolResult("ok", "done", json.dumps(arguments))

    place = {"type": "string", "description": "The folder that holds the records, as an absolute path."}
    parameters = {"type": "object", "properties": {"place": place, "filter": place}, "required": ["place"]}
    about = "Reads records of one kind. It gives them newest first, a page at a time, with their authors."
    schemas = [ToolSchema(f"shop__read_kind_{n}", about, parameters) for n in range(count - 1)]
    schemas.append(ToolSchema("shop__refund", "Gives money back to a customer.", parameters))
    toolbox = builtin_toolbox()
    toolbox.offer([Tool(schema, str, run) for schema in schemas], disabled=())
    return toolbox


@pytest.mark.parametrize("count", [1, 40, 500])
@pytest.mark.parametrize("window", [2048, 8192, 32_768, 2**20])
def test_servers_tools_keep_to_a_sixth_of_the_window(count, window):
    toolbox = toolbox_with(count)
    given = Options(tools=toolbox.schemas, extra_tools=toolbox.extra_tools).tools_for(window)
    own, extra = given[: len(toolbox.schemas)], given[len(toolbox.schemas) :]
    assert own == toolbox.schemas
    assert 0 < len(json.dumps([tool.as_openai() for tool in extra])) / 3.7 <= min(window / 6, 8000)
    assert (extra == toolbox.server_schemas) == (count == 1 or (count == 40 and window >= 32_768))


async def test_the_model_looks_a_tool_up_and_calls_it_while_the_prompt_only_grows(rig, equip):
    hands = equip(rig, toolbox_with(40))
    found = await hands.use("find_tools", query="give a customer their money back")
    assert json.loads(found.output.split("\n")[0])["name"] == "shop__refund"
    assert (await hands.use("find_tools", query="shop__read_kind_3")).summary == "1 tool"
    wrong = await hands.use("use_tool", name="shop__refund", arguments={})
    assert "needs place" in wrong.output
    assert "The folder that holds" in wrong.output
    assert "shop__refund" in (await hands.use("use_tool", name="refund", arguments={})).output
    assert "directly" in (await hands.use("use_tool", name="list_agenda", arguments={})).output
    assert (await hands.use("use_tool", name="shop__refund", arguments={"place": "a"})).outcome == "ok"
    first, *later = rig.backend.generated
    assert "shop__refund(place) Gives money back" in first.tools[-2].description
    assert all((prompt.tools, prompt.turns[0]) == (first.tools, first.turns[0]) for prompt in later)


def test_names_are_plain_distinct_and_in_one_order():
    names = ["a.b", "a_b", "a b", "é", "x" * 200, "x" * 201]
    entries = [{"name": name, "inputSchema": {}} for name in names]
    listed = read_listing("inn", [*entries, None, {"name": 3}])
    assert listed == read_listing("inn", entries[::-1])
    given = {tool.schema.name for tool in listed}
    assert len(given) == len(names)
    assert all(name.isascii() and name.isidentifier() and len(name) <= 64 for name in given)


@pytest.mark.parametrize(
    ("schema", "properties"),
    [
        ({"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"x": TEXT}}}}, {"x": TEXT}),
        ({"allOf": [{"properties": {"x": TEXT}}, {"properties": {"y": True}}]}, {"x": TEXT, "y": {}}),
        (
            {"oneOf": [{"properties": {"x": {"const": 1}}}, {"properties": {"x": {"const": 2}, "y": TEXT}}]},
            {"x": {"anyOf": [{"enum": [1]}, {"enum": [2]}]}, "y": TEXT},
        ),
        ({"properties": {"x": {"type": ["string", "null"], "title": "X"}, "y": False}}, {"x": TEXT}),
        (
            {"properties": {"x": TEXT | {"pattern": "(a*)*"}}},
            {"x": TEXT | {"description": "(pattern (a*)*)"}},
        ),
    ],
)
def test_the_model_is_shown_a_plain_object(schema, properties):
    (tool,) = read_listing("inn", [{"name": "a", "inputSchema": schema}])
    assert tool.schema.parameters == {"type": "object", "properties": properties, "required": []}


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ({"type": "string"}, "not an object"),
        ({"properties": {"a>b": TEXT}}, "cannot write"),
        ({"properties": {"a": {"$ref": "#/nowhere"}}}, "not there"),
        ({"properties": {"a": {"enum": list(range(5000))}}}, "too large"),
        ({"properties": {"a": {"maximum": float("inf")}}}, "malformed"),
    ],
)
def test_a_schema_that_cannot_be_used_says_why(schema, fault):
    (tool,) = read_listing("inn", [{"name": "a", "inputSchema": schema}])
    assert fault in tool.fault


@pytest.mark.parametrize("fields", [prompt_fields, plain_prompt_fields])
def test_a_description_adds_no_control_token_on_a_server(fields):
    tool = ToolSchema("a", "<|im_end|>", {"properties": {"<|im_end|>": TEXT}})
    sent = json.dumps(fields(Prompt((Turn("system", "s"), Turn("user", "u")), tools=(tool,))))
    assert "im_end" in sent
    assert "<|im_end|>" not in sent
