"""Servers that cannot be run here, scripted from their documentation."""

import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.remote import connection
from psyche.types.calls import Options
from psyche.types.errors import ModelError
from tests.support.minds import until
from tests.support.remote import connected
from tests.support.server import Refusal

SCHEMAS = builtin_toolbox().schemas
ON_LM_STUDIO = {"owned_by": "organization_owner"}
LOADED_IN_LM_STUDIO = {"models": [{"loaded_instances": [{"id": "m", "config": {"context_length": 12_000}}]}]}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", (0.01, 0.01, 0.01))


@pytest.mark.parametrize(
    ("entry", "own_api", "window"),
    [
        pytest.param({"owned_by": "vllm", "max_model_len": 6000}, {}, 6000, id="vLLM"),
        pytest.param({"context_length": 1_000_000}, {}, 32_768, id="OpenRouter"),
        pytest.param({"owned_by": "system"}, {}, 32_768, id="OpenAI"),
        pytest.param(ON_LM_STUDIO, {"/api/v1/models": LOADED_IN_LM_STUDIO}, 12_000, id="LM Studio"),
        pytest.param(
            ON_LM_STUDIO,
            {"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 5000}]}},
            5000,
            id="LM Studio 0.3",
        ),
        pytest.param({}, {}, 8192, id="unknown"),
    ],
)
async def test_the_window_is_found(home, server, entry, own_api, window):
    server.models, server.own_api = [{"id": "m"} | entry], own_api
    async with connected(home, server.url) as rig:
        assert (await rig.backend.load()).window == window


async def test_a_window_that_is_set_is_kept_within_the_servers(home, server):
    server.models = [{"id": "m", "max_model_len": 60_000}]
    for wanted, window in [(50_000, 50_000), (70_000, 60_000)]:
        async with connected(home, server.url, context_tokens=wanted) as rig:
            assert (await rig.backend.load()).window == window


async def test_lm_studio_is_asked_again_once_a_reply_has_loaded_the_model(home, server):
    server.models = [{"id": "an-embedder"}, {"id": "m"} | ON_LM_STUDIO]
    async with connected(home, server.url) as rig:
        assert (await rig.backend.load()).window == 4096
        server.own_api = {"/api/v1/models": LOADED_IN_LM_STUDIO}
        await rig.say("Hi")
        assert (await rig.backend.load()).window == 12_000


async def test_ollama_gets_the_models_own_sampling(home, server):
    server.own_api = {
        "/api/ps": {"models": [{"name": "first:latest", "context_length": 16_384}]},
        "/api/show": {"parameters": 'stop      "<end>"\ntop_p     0.5'},
    }
    async with connected(home, server.url) as rig:
        await rig.say("Hi")
    assert (
        server.requests[0].items() >= {"top_p": 0.5, "temperature": 0.8, "reasoning_effort": "none"}.items()
    )


def as_openai_does_for_a_reasoning_model(request):
    for field in ("chat_template_kwargs", "max_tokens", "temperature"):
        if field in request:
            return Refusal(400, f"Unsupported parameter: '{field}'.", param=field)
    if request.get("reasoning_effort") == "none":
        return Refusal(400, "Unsupported value: 'none'.", param="reasoning_effort")
    return None


async def test_refused_fields_are_dropped_and_stay_dropped(home, server):
    server.refusal_of = as_openai_does_for_a_reasoning_model
    async with connected(home, server.url, temperature=0) as rig:
        await rig.say("One")
        tries = len(server.requests)
        await rig.say("Two")
        assert rig.messages[-1].content == "Noted."
    assert (tries, len(server.requests)) == (5, 6)
    assert server.requests[-1]["reasoning_effort"] == "minimal"
    assert server.requests[-1]["max_completion_tokens"] == server.requests[0]["max_tokens"]


async def test_a_server_that_refuses_every_unknown_field_by_name_works(home, server):
    def strictly(request):
        unknown = sorted(request.keys() - {"model", "messages", "stream", "max_tokens"})
        return Refusal(422, f"Extra inputs are not permitted: {unknown}") if unknown else None

    server.refusal_of = strictly
    async with connected(home, server.url) as rig:
        await rig.say("Hi")
        assert rig.messages[-1].content == "Noted."


async def test_a_refusal_that_names_no_field_is_not_tried_again(home, server):
    server.refusal_of = lambda _: Refusal(400, "No.")
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match="status 400"):
            await rig.say("Hi")
    assert len(server.requests) == 1


async def test_vllm_without_tool_calling_gets_the_tools_in_the_prompt(home, server):
    refusal = Refusal(400, '"auto" tool choice requires --enable-auto-tool-choice to be set')
    server.refusal_of = lambda request: refusal if "tools" in request else None
    server.scripts.append(['<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>'])
    async with connected(home, server.url) as rig:
        rig.options = Options(tools=SCHEMAS)
        await rig.say("Look")
        assert [(call.name, call.arguments) for call in rig.messages[-1].calls] == [
            ("read_file", {"path": "a"})
        ]
    assert "read_file(" in server.requests[-1]["messages"][0]["content"]


async def test_passing_failures_are_tried_again_with_a_notice(home, server):
    server.scripts += [Refusal(429, "Slow down.", retry_after=1), Refusal(503, "Overloaded."), ["Hello."]]
    async with connected(home, server.url) as rig:
        await rig.say("Hi")
        assert rig.messages[-1].content == "Hello."
        await until(lambda: len(rig.notices) == 2)
        assert rig.notices[0].endswith("is limiting requests. Trying again in 1 second.")


@pytest.mark.parametrize(
    ("refusal", "tries"),
    [
        (Refusal(503, "Overloaded."), 4),
        (Refusal(429, "insufficient_quota"), 1),
        (Refusal(429, "Come back tomorrow.", retry_after=86_400), 1),
    ],
)
async def test_a_failure_that_lasts_is_given_up_on(home, server, refusal, tries):
    server.refusal_of = lambda _: refusal
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match=f"status {refusal.status}"):
            await rig.say("Hi")
    assert len(server.requests) == tries


async def test_a_server_that_silently_drops_the_oldest_turns_is_noticed(home, server):
    server.prompt_tokens = 2000
    async with connected(home, server.url) as rig:
        await rig.say("A long day at the mill. " * 250)
        await rig.say("And then another day. " * 100)
        await until(lambda: rig.notices)
        assert "read only 2,000 tokens" in rig.notices[0]
        assert (await rig.backend.load()).window == 2048
