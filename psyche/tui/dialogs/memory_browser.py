"""`/memory`: searching memories, seeing where each came from, and changing them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Select, Static
from textual.worker import Worker

from psyche import desktop, log
from psyche.phrases import provenance, significance, speaker, why_ranked
from psyche.text import day, one_line, printable
from psyche.tui.dialogs.edit_dialog import EditDialog
from psyche.tui.dialogs.forget_dialog import ForgetDialog
from psyche.tui.dialogs.memory_filters import Filters
from psyche.tui.session.session import Session
from psyche.tui.terminal import editor
from psyche.types.documents import Place
from psyche.types.errors import InputError
from psyche.types.messages import EVERYTHING, EpisodeListing, Excerpt, Hit, Memory

Work = Callable[[], Awaitable[None]]

_MAX_LISTED = 200
_MAX_FOUND = 50
_SHOWN_CHARACTERS = 10_000
_TYPING_SECONDS = 0.15
_SEARCH_KEYS = "Type to search · ↓ chooses a memory · Tab reaches the filters · Esc closes"
_LIST_KEYS = "e edits · p pins · f forgets · o opens its source · / searches · Esc closes"


class MemoryBrowser(ModalScreen[str]):
    """Dismissed with the id of an episode to open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "choose"),
        Binding("slash", "search"),
        Binding("e", "edit"),
        Binding("p", "pin"),
        Binding("f,delete", "forget"),
        Binding("o", "open"),
    ]

    def __init__(
        self,
        session: Session,
        topics: Sequence[str],
        query: str = "",
        recalled: Sequence[str] = (),
        topic: str | None = None,
    ) -> None:
        """With `recalled`, those memories are listed until the user searches."""
        super().__init__(classes="dialog")
        self._session = session
        self._client = session.client
        self._recalled = recalled
        self._hits: list[Hit] = []
        self._box = Vertical()
        self._search = Input(query, "Search by meaning, words or time", compact=True, select_on_focus=False)
        self._filters = Filters(topics, topic)
        self._list = OptionList()
        self._detail = Static()
        self._hint = Static(id="message")

    @property
    def _chosen(self) -> Memory | None:
        return None if self._list.highlighted is None else self._hits[self._list.highlighted].excerpt.memory

    def compose(self) -> ComposeResult:
        with self._box:
            yield from (self._search, self._filters, self._list)
            yield from (VerticalScroll(self._detail, id="detail"), self._hint)

    def on_mount(self) -> None:
        (self._list if self._recalled else self._search).focus()
        self._search_soon()

    def on_descendant_focus(self) -> None:
        self._show_hint(_SEARCH_KEYS if self._search.has_focus else _LIST_KEYS)

    @on(Input.Submitted)
    def action_choose(self) -> None:
        self._list.focus()

    def action_search(self) -> None:
        self._search.focus()

    def action_open(self) -> None:
        place = self._chosen and self._chosen.place
        if place and place.message_id:
            self.run_worker(self._showing_failures(partial(self._open_episode_of, place.message_id)))
        elif place:
            self._apply_and_reload(partial(self._open_file, place))
        elif self._chosen and self._chosen.episode_id:
            self.dismiss(self._chosen.episode_id)
        elif self._chosen:
            self._show_hint("A fact belongs to no episode.")

    def action_pin(self) -> None:
        if memory := self._chosen:
            self._apply_and_reload(partial(self._client.memory.pin, memory.id, not memory.pinned))

    def action_edit(self) -> None:
        async def edit(memory: Memory) -> None:
            dialog = EditDialog(
                memory.text, title="Edit this memory", save_hint="Enter saves, and erases the old text"
            )
            if (text := await self.app.push_screen_wait(dialog)) is not None:
                await self._session.erase(partial(self._client.memory.edit, memory.id, text))

        if self._chosen and self._chosen.place:
            self.action_open()
        elif self._chosen:
            self._apply_and_reload(partial(edit, self._chosen))

    def action_forget(self) -> None:
        async def forget(memory: Memory) -> None:
            # A running reply could repeat the memory after the candidates have been listed.
            await self._session.reply_queue.stop_all()
            if ids := await self.app.push_screen_wait(
                ForgetDialog(await self._client.memory.forget_candidates(memory.id))
            ):
                await self._session.erase(partial(self._client.memory.forget, ids))
                self._recalled = [id_ for id_ in self._recalled if id_ not in ids]

        if self._chosen:
            self._apply_and_reload(partial(forget, self._chosen))

    @on(Input.Changed)
    @on(Select.Changed)
    def _search_soon(self) -> None:
        async def search() -> None:
            await asyncio.sleep(_TYPING_SECONDS)
            await self._load(0)

        _: Worker[object] = self.run_worker(self._showing_failures(search), group="search", exclusive=True)

    @on(OptionList.OptionHighlighted)
    async def _show_detail(self) -> None:
        if memory := self._chosen:
            hit = self._hits[self._list.highlighted or 0]
            episode = await self._client.history.episode(memory.episode_id) if memory.episode_id else None
            self._detail.update(_detail(hit, episode))

    async def _open_episode_of(self, message_id: str) -> None:
        self.dismiss((await self._client.memory.get(message_id)).episode_id)

    async def _open_file(self, place: Place) -> None:
        path = Path(place.path)
        if self._session.launch.server or not (path.is_absolute() and path.is_file()):
            raise InputError("That file is not on this machine.")
        if path.suffix.lower() == ".pdf":
            desktop.show_file(path)
        else:
            editor.open_file(self.app, path, place.line)

    def _apply_and_reload(self, work: Work) -> None:
        async def change() -> None:
            await work()
            await self._load(self._list.highlighted or 0)

        # The worker belongs to the app, so that closing this screen cannot stop an erasure half-way.
        _: Worker[object] = self.app.run_worker(self._showing_failures(change))

    def _showing_failures(self, work: Work) -> Work:
        async def wrapped() -> None:
            try:
                await work()
            except Exception as error:
                self._show_hint(log.explain(error), failed=True)

        return wrapped

    async def _load(self, highlighted: int) -> None:
        query, wanted = self._search.value.strip(), self._filters.wanted
        if query:
            title, self._hits = "best first", await self._client.memory.search(query, _MAX_FOUND, wanted)
        else:
            recalled = self._recalled if wanted == EVERYTHING else ()
            if recalled:
                title, memories = "recalled for that reply", await self._client.memory.these(recalled)
            else:
                title, memories = "newest first", await self._client.memory.latest(wanted, _MAX_LISTED)
            self._hits = [
                Hit(Excerpt(memory, 0, len(memory.text)), score=0, relevant=True) for memory in memories
            ]
        self._box.border_title = f"Memory: {title}"
        self._list.set_options(map(_row, self._hits))
        self._list.highlighted = min(highlighted, len(self._hits) - 1) if self._hits else None
        if not self._hits:
            self._detail.update("Nothing is remembered that fits.")

    def _show_hint(self, text: str, *, failed: bool = False) -> None:
        self._hint.update(Content(printable(text)))
        self._hint.set_class(failed, "failed")


def _row(hit: Hit) -> Content:
    memory = hit.excerpt.memory
    return Content.assemble(
        (f"{day(memory.created_at):>11} {printable(one_line(speaker(memory), 8)):<8}", "dim"),
        "★ " if memory.pinned else "  ",
        (f"{printable(PurePath(memory.place.name).stem)}: " if memory.place else "", "italic"),
        (
            printable(one_line(hit.excerpt.text[:1000], 200)),
            "" if hit.relevant and not (memory.belief and not memory.belief.held) else "dim",
        ),
    )


def _detail(hit: Hit, episode: EpisodeListing | None) -> Content:
    memory = hit.excerpt.memory
    lines = [(provenance(memory, episode), "$secondary")]
    if weight := significance(memory):
        lines.append((weight, "$secondary"))
    if hit.reasons:
        warning = "" if hit.relevant else " · too weak to be recalled"
        lines.append((why_ranked(hit) + warning, "dim"))
    shown = memory.text[hit.excerpt.start :][:_SHOWN_CHARACTERS]
    lines.append((f"…{shown}" if hit.excerpt.start else shown, ""))
    if memory.kind in ("fact", "summary"):
        lines += [(f"You said: {one_line(receipt.quote, 200)}", "dim") for receipt in memory.receipts]
    return Content("\n").join([Content.styled(printable(text), style) for text, style in lines])
