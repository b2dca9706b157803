"""The trials behind `psyche models check`. They run in a throwaway home, on made-up messages."""

import tempfile
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from pathlib import Path

from psyche.agent.approval import ApprovalRequest, Approver, Decision
from psyche.agent.loop import Agent
from psyche.agent.toolbox import builtin_toolbox
from psyche.agent.workspace import Workspace
from psyche.cli.health_checks import WAYS_OF_LEARNING, Finding, known_trust, versions
from psyche.clients.client import Client
from psyche.config import Settings
from psyche.elpis.models.gpu import find_gpu
from psyche.home import Home
from psyche.text import counted, one_line
from psyche.types import events
from psyche.types.errors import PsycheError
from psyche.types.knowledge import Trust
from psyche.types.messages import MemoryFilter
from psyche.wiring import open_sole_client

_REPLY_TOKENS = 300
_SLOWEST_READABLE = 4
"""Tokens a second, which is about as fast as people read."""
_TRY_LARGER = "Try a larger model: `psyche models` lists them."


@dataclass
class _Reply:
    """What came of one message."""

    text: str = ""
    thought: str = ""
    recalled: str = ""
    tool_results: list[events.ToolEnded] = field(default_factory=list)
    endings: list[events.ReplyEnded] = field(default_factory=list)

    def add(self, event: events.AgentEvent) -> None:
        match event:
            case events.TextDelta(text):
                self.text += text
            case events.ThoughtDelta(text):
                self.thought += text
            case events.Recalled(excerpts):
                self.recalled += " ".join(excerpt.text for excerpt in excerpts)
            case events.ToolEnded():
                self.tool_results.append(event)
            case events.ReplyEnded():
                self.endings.append(event)

    @property
    def quoted(self) -> str:
        return f'"{one_line(self.text, 120)}"'


async def check_model(settings: Settings) -> AsyncGenerator[Finding]:
    """Yields each finding as it is made. None names a folder or an address of the user's."""
    trial_settings = Settings.model_validate(
        {
            "model": settings.model.model_dump() | {"max_reply_tokens": _REPLY_TOKENS},
            "memory": settings.memory.model_dump(include={"embedder", "association_embedder"}),
            "backups": {"enabled": False},
            "tools": {"max_steps": 3},
        }
    )
    with tempfile.TemporaryDirectory(prefix="psyche-check-") as folder:
        home, workspace = Home.at(Path(folder, "home")), Path(folder, "work")
        workspace.mkdir()
        async with open_sole_client(home, trial_settings) as client:
            trials = _Trials(client, home, trial_settings, workspace)
            for topic, trial in trials.in_order.items():
                try:
                    ok, detail = await trial()
                except PsycheError as error:
                    ok, detail = False, str(error)
                yield Finding(topic, _impersonal(detail, settings), ok)
                if topic == "model" and not ok:
                    return


class _Trials:
    """Each trial returns whether it passed, and what was seen."""

    def __init__(self, client: Client, home: Home, settings: Settings, workspace: Path) -> None:
        self._client = client
        self._home = home
        self._settings = settings
        self._workspace = workspace
        self._agent = Agent(
            client, builtin_toolbox(), settings.tools, Workspace(str(workspace)), Approver(_refuse)
        )
        self._endings: list[events.ReplyEnded] = []
        self.in_order = {
            "model": self._model,
            "layers": self._layers,
            "chat": self._chat,
            "cache": self._cache,
            "thinking": self._thinking,
            "tools": self._tools,
            "recall": self._recall,
            "speed": self._speed,
            "learning": self._learning,
        }

    async def _say(self, text: str, episode_id: str = "", *, thinking: bool = False) -> _Reply:
        """Without an episode it is said in private, so that it is neither recalled nor learned from."""
        reply = _Reply()
        message_id = await self._client.send(episode_id or await self._client.open_private(), text, "check")
        await self._agent.run(message_id, reply.add, thinking=thinking)
        self._endings += reply.endings
        return reply

    async def _model(self) -> tuple[bool, str]:
        await self._client.models.load()
        status = await self._client.status()
        return True, f"{status.model}, with a window of {status.context_size:,} tokens\nPsyche {versions()}"

    async def _layers(self) -> tuple[bool, str]:
        if self._settings.model.url:
            return True, "left to the server"
        if layers := (await self._client.status()).gpu_layers:
            return True, f"{counted(layers, 'layer')} on the GPU"
        if self._settings.model.gpu_layers != 0 and (gpu := find_gpu()):
            return False, f"none on your {gpu.name}. `psyche doctor` says why."
        return True, "all on the CPU"

    async def _chat(self) -> tuple[bool, str]:
        reply = await self._say("What is the capital of France? Answer in a few words.")
        if "Paris" in reply.text and reply.endings[-1].finish_reason == "stop":
            return True, "answers, and stops"
        return False, (
            f"asked for the capital of France, it wrote {reply.quoted}. "
            "Its chat template may be wrong. Try its instruction-tuned form, from another publisher."
        )

    async def _cache(self) -> tuple[bool, str]:
        episode_id = await self._client.open_private()
        first = (await self._say("Describe a lighthouse in two sentences.", episode_id)).endings[0].usage
        second = (await self._say("And now a harbour.", episode_id)).endings[0].usage
        if self._settings.model.url and not second.cached_tokens:
            return True, "the server does not say what it reuses"
        seen = f"a second turn reused {second.cached_tokens:,} of its {second.prompt_tokens:,} tokens"
        if second.cached_tokens >= 0.9 * first.prompt_tokens:
            return True, seen
        return False, f"{seen}, so long conversations will be slow. Please report this."

    async def _thinking(self) -> tuple[bool, str]:
        reply = await self._say("I have 17 pears and eat 5. How many are left?", thinking=True)
        if reply.thought and reply.text:
            return True, "thinks, then answers"
        return False, f"it gave no {'answer' if reply.thought else 'thought'}. Leave /thinking off."

    async def _tools(self) -> tuple[bool, str]:
        (self._workspace / "locker.txt").write_text("The locker's code is 4817.\n")
        reply = await self._say("Read the file locker.txt, and tell me the code that is in it.")
        if "4817" in reply.text:
            return True, "reads a file, and uses what it says"
        steps = ", ".join(f"{ended.call.name} ({ended.result.outcome})" for ended in reply.tool_results)
        seen = f"asked to read a file, it called {steps or 'no tool'} and wrote {reply.quoted}."
        return False, f"{seen} {_TRY_LARGER} Or turn tools off in /settings."

    async def _recall(self) -> tuple[bool, str]:
        await self._say("I work as a baker, and my dog is called Biscuit.", await self._client.open_episode())
        await self._client.memory.wait_for_index()
        reply = await self._say("What is my dog's name?")
        if (await self._client.status()).index != "ready":
            return False, "the embedder did not load, so recall is by keyword only. Run `psyche doctor`."
        if "Biscuit" not in reply.recalled:
            return False, "the memory did not reach the model. Please report this."
        if "Biscuit" not in reply.text:
            return False, f"reminded of a dog's name, it wrote {reply.quoted}. {_TRY_LARGER}"
        return True, "uses a memory from another conversation"

    async def _speed(self) -> tuple[bool, str]:
        seconds = sum(ending.seconds for ending in self._endings)
        if not seconds:
            return False, "no reply was written"
        speed = sum(ending.usage.completion_tokens for ending in self._endings) / seconds
        if speed >= _SLOWEST_READABLE:
            return True, f"writes {speed:.0f} tokens a second"
        return False, f"writes {speed:.1f} tokens a second. A smaller model, or a GPU, would be quicker."

    async def _learning(self) -> tuple[bool, str]:
        await self._client.dream()
        facts = " ".join(fact.text for fact in await self._client.memory.latest(MemoryFilter("fact")))
        trust = known_trust(self._home, self._settings) or Trust.WEAK
        if trust == Trust.WEAK:
            return False, f"{WAYS_OF_LEARNING[trust]}. {_TRY_LARGER}"
        if "baker" not in facts and "Biscuit" not in facts:
            return False, f"told of a job and a dog, it learned neither. {_TRY_LARGER}"
        return True, WAYS_OF_LEARNING[trust]


async def _refuse(_: ApprovalRequest) -> Decision:
    return "no"


def _impersonal(text: str, settings: Settings) -> str:
    model = settings.model
    is_local_file = model.name.endswith(".gguf") and not model.name.startswith("hf:")
    model_path = model.name if is_local_file else ""
    private = {
        model.url: "`model.url`",
        model_path: Path(model_path).name,
        str(model.download_folder): "`model.folder`",
        str(Path.home()).rstrip("/"): "~",
    }
    for words, stand_in in private.items():
        text = text.replace(words, stand_in) if words else text
    return text
