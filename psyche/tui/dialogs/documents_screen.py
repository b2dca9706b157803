"""`/documents`: the folders that Psyche follows, and the files that it could not read."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static
from textual.worker import Worker

from psyche import log
from psyche.phrases import folder_counts
from psyche.text import counted, printable
from psyche.tui.dialogs.setup.question import Question, existing_path
from psyche.tui.session.session import Session
from psyche.tui.transcript.reports import short_path
from psyche.types.documents import FollowedFolder
from psyche.types.errors import PsycheError

_KEYS = "a adds notes · d adds a diary · x removes · Esc closes"
_NONE_YET = "Psyche can recall your Markdown, text and PDF files. It follows none yet."
_WHICH = "Type the path of a folder or a file, or drop it here. Psyche only reads it."
_WHICH_DIARY = (
    f"Psyche learns from a diary as from what you say, so it should hold only your own words.\n{_WHICH}"
)
_PROBLEMS_SHOWN = 200
_PATH_CHARACTERS = 32


class DocumentsScreen(ModalScreen[None]):
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("a", "add(False)"),
        Binding("d", "add(True)"),
        Binding("x", "remove"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(classes="dialog")
        self._session = session
        self._documents = session.client.documents
        self._folders: list[FollowedFolder] = []
        self._list = OptionList()
        self._detail = Static()
        self._message = Static(id="message")
        self._to_remove: FollowedFolder | None = None

    @property
    def _chosen(self) -> FollowedFolder | None:
        return None if self._list.highlighted is None else self._folders[self._list.highlighted]

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Documents"
            yield from (self._list, VerticalScroll(self._detail, id="detail"), self._message)

    def on_mount(self) -> None:
        self._say("")
        self._refresh()

    def action_add(self, diary: bool) -> None:
        def add(path: Path | None) -> None:
            if path:
                self._change(partial(self._documents.add, path.resolve(), diary=diary))

        title, lead = ("Add a diary", _WHICH_DIARY) if diary else ("Add notes", _WHICH)
        self.app.push_screen(Question(title, lead, lambda text: existing_path(text) if text else None), add)

    def action_remove(self) -> None:
        if (folder := self._chosen) and folder == self._to_remove:
            self._change(partial(self._session.erase, partial(self._documents.remove, Path(folder.path))))
        elif folder:
            self._to_remove = folder
            learned = " and what it learned there" if folder.diary else ""
            self._say(f"Press x again to erase Psyche's copy{learned}. Your files stay.")

    @on(OptionList.OptionHighlighted)
    def _show_problems(self) -> None:
        folder = self._chosen
        lines = [
            Content.assemble(
                printable(file.path.removeprefix(f"{folder.path}/")), (f"  {printable(file.reason)}", "dim")
            )
            for file in (folder.unreadable[:_PROBLEMS_SHOWN] if folder else ())
            if folder
        ]
        self._detail.update(Content("\n").join(lines) if self._folders else _NONE_YET)

    def _change(self, work: Callable[[], Awaitable[None]]) -> None:
        async def change() -> None:
            try:
                await work()
            except PsycheError as error:
                self._say(log.explain(error), failed=True)
            else:
                self._refresh()

        # The task belongs to the chat, so that closing this screen cannot stop an erasure half-way.
        self._session.tasks.spawn(change())

    def _refresh(self) -> None:
        if self.is_attached:
            _: Worker[None] = self.run_worker(self._follow_progress(), exclusive=True)

    async def _follow_progress(self) -> None:
        try:
            await self._list_folders()
            step = ""
            async with aclosing(self._documents.progress()) as events:
                async for event in events:
                    if event.step != step:
                        step = event.step
                        await self._list_folders()
                    left = counted(event.left, "file" if step == "Reading" else "passage")
                    if not self._to_remove:
                        self._say(f"{step}: {left} to go. You can close this and carry on.")
            await self._list_folders()
            self._say("")
        except PsycheError as error:
            self._say(log.explain(error), failed=True)

    async def _list_folders(self) -> None:
        self._folders, self._to_remove = await self._documents.folders(), None
        place = self._list.highlighted or 0
        self._list.set_options(map(_row, self._folders))
        self._list.highlighted = min(place, len(self._folders) - 1) if self._folders else None
        self._list.display = bool(self._folders)
        self._show_problems()

    def _say(self, text: str, *, failed: bool = False) -> None:
        self._message.set_class(failed, "failed")
        self._message.update(Content(printable("\n".join(filter(None, [text, _KEYS])))))


def _row(folder: FollowedFolder) -> Content:
    """A long path loses its start, since its end says which folder it is."""
    path = short_path(Path(folder.path))
    return Content.assemble(
        path if len(path) <= _PATH_CHARACTERS else f"…{path[1 - _PATH_CHARACTERS :]}",
        (f" · {folder_counts(folder)}", "dim"),
        (f" · {len(folder.unreadable):,} not read" if folder.unreadable else "", "$warning"),
    )
