"""`psyche memory ...`"""

import json
from contextlib import aclosing
from datetime import datetime
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.phrases import byline, provenance, significance, why_ranked
from psyche.text import counted, one_line, printable
from psyche.types.errors import InputError
from psyche.types.events import StatusChanged
from psyche.types.feelings import Emotion, Tier
from psyche.types.messages import EVERYTHING, Hit, Memory, MemoryFilter, MemoryKind

app = typer.Typer(help="Look into what Psyche remembers.", no_args_is_help=True, rich_markup_mode=None)

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or the start of it.")]

KindOption = Annotated[MemoryKind | None, typer.Option(help="Only this kind.")]
PinnedOption = Annotated[bool, typer.Option("--pinned", help="Only those that are pinned.")]
EmotionOption = Annotated[Emotion | None, typer.Option(help="Only with this primary emotion.")]
TierOption = Annotated[Tier | None, typer.Option(help="Only in this tier of salience.")]
MinSalienceOption = Annotated[float, typer.Option(min=0, max=1, help="Only this salient, or more.")]
TopicOption = Annotated[str | None, typer.Option(help="Only on this topic or theme, or in this category.")]
PersonaFilterOption = Annotated[str | None, typer.Option(help="Only from this persona's episodes.")]
_SHORT_ID_LENGTH = 8


@app.command()
def search(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="What to look for, or - to read one query a line.")],
    count: Annotated[int, typer.Option("-n", min=1, max=1000, help="How many results.")] = 5,
    kind: KindOption = None,
    pinned: PinnedOption = False,
    since: options.SinceOption = None,
    before: options.BeforeOption = None,
    emotion: EmotionOption = None,
    tier: TierOption = None,
    min_salience: MinSalienceOption = 0,
    topic: TopicOption = None,
    persona: PersonaFilterOption = None,
    why: Annotated[bool, typer.Option("--why", help="Show what each score is made of.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Search memories by meaning and keyword, best first."""
    wanted = MemoryFilter(
        kind=kind,
        since=_local_time(since) or EVERYTHING.since,
        before=_local_time(before) or EVERYTHING.before,
        pinned=pinned,
        emotion=emotion,
        tier=tier,
        min_salience=min_salience,
        topic=topic,
        persona=persona,
    )

    async def work(client: Client) -> None:
        await running.wait_for_index(client)
        async for line in console.argument_or_input_lines(query):
            hits = await client.memory.search(line, count, wanted)
            _print_hits(hits, as_json=as_json, why=why)

    running.with_memory(context, work)


@app.command("list")
def list_memories(
    context: typer.Context,
    kind: KindOption = None,
    pinned: PinnedOption = False,
    since: options.SinceOption = None,
    before: options.BeforeOption = None,
    emotion: EmotionOption = None,
    tier: TierOption = None,
    min_salience: MinSalienceOption = 0,
    topic: TopicOption = None,
    persona: PersonaFilterOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List every memory, newest first."""
    wanted = MemoryFilter(
        kind=kind,
        since=_local_time(since) or EVERYTHING.since,
        before=_local_time(before) or EVERYTHING.before,
        pinned=pinned,
        emotion=emotion,
        tier=tier,
        min_salience=min_salience,
        topic=topic,
        persona=persona,
    )

    async def work(client: Client) -> None:
        memories = await client.memory.latest(wanted)
        if as_json:
            console.write_json([console.memory_json(memory) for memory in memories])
        elif not memories:
            console.inform("Nothing found.")
        else:
            for memory in memories:
                console.write(_summary_line(memory, memory.text))

    running.with_memory(context, work)


@app.command()
def show(context: typer.Context, memory_id: IdArgument, as_json: options.JsonOption = False) -> None:
    """Show one memory in full, with its receipts."""

    async def work(client: Client) -> None:
        memory = await client.memory.get(memory_id)
        if as_json:
            console.write_json(console.memory_json(memory))
            return
        episode = await client.history.episode(memory.episode_id) if memory.episode_id else None
        heading = "\n".join(filter(None, [memory.id, provenance(memory, episode), significance(memory)]))
        console.write(f"{heading}\n\n{memory.text}")
        if memory.kind in ("fact", "summary"):
            for receipt in memory.receipts:
                console.write(f"From {receipt.message_id[:_SHORT_ID_LENGTH]}: {one_line(receipt.quote, 200)}")

    running.with_memory(context, work)


@app.command()
def add(context: typer.Context, text: str, as_json: options.JsonOption = False) -> None:
    """Remember something, and print its id."""

    async def work(client: Client) -> None:
        memory = await client.memory.add(text, pinned=True)
        console.write(json.dumps(console.memory_json(memory)) if as_json else memory.id)

    running.with_memory(context, work)


@app.command()
def edit(context: typer.Context, memory_id: IdArgument, text: str) -> None:
    """Replace a memory's text. The old text is erased."""
    running.with_memory(context, lambda client: client.memory.edit(memory_id, text))


@app.command()
def pin(
    context: typer.Context,
    memory_id: IdArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
) -> None:
    """Pin a memory, so that it wins ties in recall and is never pruned."""
    running.with_memory(context, lambda client: client.memory.pin(memory_id, not off))


@app.command()
def forget(
    context: typer.Context,
    memory_id: IdArgument,
    yes: options.YesOption = False,
    only: Annotated[bool, typer.Option("--only", help="Keep the messages that repeat or answer it.")] = False,
) -> None:
    """Erase a memory, and offer what repeats or answers it."""

    async def work(client: Client) -> None:
        target, *related = await client.memory.forget_candidates(memory_id)
        if not (
            yes or await console.confirm(f"{one_line(target.text, 300)}\nForget this {target.kind} for good?")
        ):
            raise InputError("Nothing was forgotten.")
        ids = [target.id]
        for other in [] if only else related:
            description = f"This {other.kind} {other.reason}: {one_line(other.text, 200)}"
            if yes and not other.likely:
                continue
            if yes:
                console.inform(description)
            if yes or await console.confirm(f"{description}\nForget it too?"):
                ids.append(other.id)
        await client.memory.forget(ids)
        console.write(f"Forgot {counted(len(ids), 'memory', 'memories')}.")

    running.with_memory(context, work)


@app.command()
def wipe(context: typer.Context, yes: options.YesOption = False) -> None:
    """Erase every message, memory and dream."""

    async def work(client: Client) -> None:
        messages = counted((await client.memory.counts()).messages, "message")
        if not (
            yes
            or await console.confirm(
                f"Erase everything, with {messages} and the automatic backups? It cannot be undone."
            )
        ):
            raise InputError("Nothing was erased.")
        await client.memory.wipe()
        console.write("Everything is erased.")

    running.with_memory(context, work)


@app.command()
def reindex(context: typer.Context) -> None:
    """Build the index again from the store."""

    async def work(client: Client) -> None:
        await client.memory.reindex()
        await running.wait_for_index(client)
        has_memories = bool(await client.memory.latest(EVERYTHING, 1))
        async with aclosing(client.watch()) as events:  # Searches work already, while Chroma is being filled.
            async for event in events:
                if isinstance(event, StatusChanged) and (
                    event.status.index != "starting" or not has_memories
                ):
                    break
        if (await client.status()).index == "broken":
            raise InputError("The index could not be built.")

    running.with_memory(context, work)


def _local_time(day: datetime | None) -> datetime | None:
    try:
        return day.astimezone() if day else None
    except (ValueError, OverflowError):
        raise InputError("That date is out of range. Give one such as 2026-03-14.") from None


def _summary_line(memory: Memory, text: str, qualifier: str = "") -> str:
    if memory.belief and memory.belief.status != "current":
        qualifier += f" ({memory.belief.status})"
    return printable(f"{memory.id[:_SHORT_ID_LENGTH]}  {byline(memory)}{qualifier}: {one_line(text, 300)}")


def _print_hits(hits: list[Hit], *, as_json: bool, why: bool) -> None:
    if as_json:
        console.write_json(
            [
                console.memory_json(hit.excerpt.memory)
                | {"score": round(hit.score, 4), "relevant": hit.relevant}
                for hit in hits
            ]
        )
        return
    if not hits:
        console.inform("Nothing found.")
    for hit in hits:
        console.write(
            _summary_line(hit.excerpt.memory, hit.excerpt.text, "" if hit.relevant else " (weak match)")
        )
        if why:
            console.write(f"{'':{_SHORT_ID_LENGTH}}  {why_ranked(hit)}")
