"""Runs the comparison. The model has random weights, and is made to write each reply, token by token."""

import argparse
import difflib
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest.mock import patch

import gguf
import numpy as np

from benchmarks import peers, table
from benchmarks.templates import conversations
from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.llama import native, requests
from psyche.elpis.remote import openai_format
from psyche.types.events import TextDelta, ThoughtDelta, ToolRequested
from tests.elpis.llama.conftest import InProcessWorker
from tests.support import random_model

Parsed = tuple[str, str, list[tuple[str, dict[str, object]]]]
"""A reply's thought, its words and its calls."""


@dataclass(frozen=True)
class Family:
    template: str
    vocabulary: str
    end_of_turn: str
    write: conversations.Writer
    argument_order: Callable[[str], str | bool]
    """A sort key for the names of a call's arguments. llama.cpp reads them only in such an order."""


FAMILIES = {
    "Qwen3.5": Family(
        template="Qwen3.5-4B.jinja",
        vocabulary="qwen35",
        end_of_turn="<|im_end|>",
        write=conversations.as_qwen_writes,
        argument_order=lambda name: name != conversations.REQUIRED_ARGUMENT,
    ),
    "Gemma 4": Family(
        template="google-gemma-4-31B-it.jinja",
        vocabulary="gemma-4",
        end_of_turn="<turn|>",
        write=conversations.as_gemma_writes,
        argument_order=lambda name: name,
    ),
}


def model_of(family: Family, template: Path, path: Path) -> InProcessWorker:
    writer = gguf.GGUFWriter(path, "llama")
    fields = gguf.GGUFReader(peers.LLAMA_CPP / "models" / f"ggml-vocab-{family.vocabulary}.gguf").fields
    for name, field in fields.items():
        if name.startswith("tokenizer.ggml."):
            writer.add_key_value(name, field.contents(), *field.types[:2])
    writer.add_chat_template(template.read_text())
    random_model.finish(
        writer, "llama", random_model.Shape(layers=1), len(fields["tokenizer.ggml.tokens"].data)
    )
    return InProcessWorker(path, context_tokens=4096)


def parsed_by_psyche(model: InProcessWorker, family: Family, prompt: Prompt, reply: str) -> Parsed:
    vocabulary = model.loaded.model.vocabulary
    wanted, (end,) = iter(vocabulary.tokenize(reply)), vocabulary.tokenize(family.end_of_turn)

    def logits(_: object) -> np.ndarray:
        values = np.zeros(vocabulary.size, np.float32)
        values[next(wanted, end)] = 100
        return values

    with patch.object(native.LlamaContext, "logits", logits):
        events = model.ask(requests.Generate(prompt, Sampling(1000, 0)))
    thought, words = (
        "".join(e.text for e in events if isinstance(e, kind)) for kind in (ThoughtDelta, TextDelta)
    )
    return thought, words, [(e.call.name, e.call.arguments) for e in events if isinstance(e, ToolRequested)]


def parsed_by_llama_cpp(answer: dict) -> Parsed:
    message = answer.get("message", {"content": answer.get("error")})
    functions = [call["function"] for call in message.get("tool_calls", [])]
    calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
    return message.get("reasoning_content", "").strip(), (message.get("content") or "").strip(), calls


def ask_llama_cpp(reference: subprocess.Popen, prompt: Prompt, reply: str = "") -> dict:
    request = {"tools": [], **openai_format.prompt_fields(prompt), "thinking": prompt.thinking}
    print(json.dumps(request | {"reply": reply}), file=reference.stdin, flush=True)
    return json.loads(reference.stdout.readline())


def with_every_turn_opened(prompt: str) -> str:
    """Gemma's template can close a turn and open none for what follows.

    llama.cpp mends that only at the end of a prompt. Psyche mends it everywhere, so that a prompt only grows.
    """
    first, *rest = prompt.split("<turn|>\n")
    opened = (turn if turn.startswith("<|turn>") else f"<|turn>model\n{turn}" for turn in rest)
    return "<turn|>\n".join([first, *opened])


def check(
    case: conversations.Case, family: Family, model: InProcessWorker, reference: subprocess.Popen
) -> set[str]:
    """Returns the columns in which this case is right, and prints each difference."""
    encoder, right = model.loaded.encoder, set()
    ours = encoder.text(case.prompt).removeprefix(encoder.vocabulary.bos_text)
    theirs = with_every_turn_opened(ask_llama_cpp(reference, case.prompt)["prompt"])
    # Psyche opens the thought for a model that would otherwise have to open it itself.
    opening = f"{encoder.tags.open}\n"
    opened = opening if case.prompt.thinking and not theirs.endswith(opening) else ""
    if theirs + opened == ours:
        right.add("prompt")
    else:
        lines = difflib.unified_diff((theirs + opened).splitlines(), ours.splitlines(), "llama.cpp", "Psyche")
        print(*lines, sep="\n", file=sys.stderr)

    meant = case.reply.thought, case.reply.content, [(call.name, call.arguments) for call in case.reply.calls]
    reply, in_order = family.write(case), family.write(case.with_arguments_sorted(family.argument_order))
    readings = {
        "Psyche": parsed_by_psyche(model, family, case.prompt, reply),
        "llama.cpp": parsed_by_llama_cpp(ask_llama_cpp(reference, case.prompt, opened + in_order)),
    }
    for reader, parsed in readings.items():
        if parsed == meant:
            right.add(reader)
        else:
            print(f"{reader} read {reply!r} as {parsed}", file=sys.stderr)
    return right


def compare(family: Family, program: Path, count: int) -> Counter[str]:
    template = peers.LLAMA_CPP / "models" / "templates" / family.template
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen([program, template], **pipes) as reference:
        model = model_of(family, template, Path(folder, "model.gguf"))
        cases = (conversations.generated(Random(seed)) for seed in range(count))
        return Counter(column for case in cases for column in check(case, family, model, reference))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    count = parser.parse_args().count
    reference = peers.linked_with_llama_cpp(Path(__file__).with_name("reference.cpp"))
    results = {name: compare(family, reference, count) for name, family in FAMILIES.items()}
    columns = ("prompt", "Psyche", "llama.cpp")
    table.heading(f"Of {count}: same prompt, reply read as meant by", *columns)
    for name, right in results.items():
        table.row(name, *(str(right[column]) for column in columns))
    if any(min(right["prompt"], right["Psyche"]) < count for right in results.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
