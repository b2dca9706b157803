"""The screen on which beliefs are seen, confirmed, corrected and rejected."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from psyche import log
from psyche.text import counted, one_line, printable
from psyche.tui.dialogs import me_pages
from psyche.tui.dialogs.edit_dialog import EditDialog
from psyche.tui.dialogs.memory_browser import MemoryBrowser
from psyche.tui.session.session import Session
from psyche.types.errors import InputError
from psyche.types.messages import BeliefReport, Memory

_PAGES = (
    ("Beliefs", me_pages.beliefs, "y confirms · c corrects · n rejects · u undoes · ←→ page · Esc closes"),
    ("People and things", me_pages.graph, "←→ page · Esc closes"),
    ("Themes", me_pages.themes, "Enter shows its memories · ←→ page · Esc closes"),
)
_EMPTY = "Nothing yet. Psyche learns from what you have said while you leave it alone."


class MeScreen(ModalScreen[str]):
    """Dismissed with the id of an episode to open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("right", "turn(1)", priority=True),
        Binding("left", "turn(-1)", priority=True),
        Binding("y", "answer(True)"),
        Binding("n", "answer(False)"),
        Binding("c", "correct"),
        Binding("u", "undo"),
    ]

    def __init__(self, session: Session, report: BeliefReport) -> None:
        super().__init__(classes="dialog")
        self._session = session
        self._beliefs = session.client.beliefs
        self._report = report
        self._page = 0
        self._rows: list[me_pages.Row] = []
        self._done: list[str] = []
        self._box = Vertical()
        self._tabs = Static(id="tabs")
        self._list = OptionList()
        self._detail = Static()
        self._message = Static(id="message")

    @property
    def _chosen(self) -> me_pages.Row | None:
        return None if self._list.highlighted is None else self._rows[self._list.highlighted]

    def compose(self) -> ComposeResult:
        with self._box:
            yield from (self._tabs, self._list, VerticalScroll(self._detail, id="detail"), self._message)

    def on_mount(self) -> None:
        self._box.border_title = "What Psyche believes about you"
        self._draw()

    def action_turn(self, step: int) -> None:
        self._page = (self._page + step) % len(_PAGES)
        self._draw()

    def action_answer(self, agreed: bool) -> None:
        async def answer(fact: Memory) -> str:
            self._done.append(await self._beliefs.review(fact.id, agreed=agreed))
            return f"{'Confirmed' if agreed else 'Rejected'}, and u undoes it: {fact.text}"

        self._change_chosen(answer, advance=True)

    def action_correct(self) -> None:
        async def correct(fact: Memory) -> str:
            text = await self.app.push_screen_wait(EditDialog(fact.text, "What is true?", "Enter saves"))
            if text is not None:
                self._done.append(await self._beliefs.correct(fact.id, text))
            return "" if text is None else f"Corrected, and u undoes it: {text}"

        self._change_chosen(correct, advance=False)

    def action_undo(self) -> None:
        async def undo() -> str:
            if not self._done:
                raise InputError("There is nothing here to undo. `psyche memory log` has earlier changes.")
            await self._beliefs.undo(self._done.pop())
            return "Undone"

        self.run_worker(self._change(undo, ""))

    @on(OptionList.OptionHighlighted)
    def _describe(self) -> None:
        self._detail.update((self._chosen and self._chosen.detail) or _EMPTY)

    @on(OptionList.OptionSelected)
    def _browse(self) -> None:
        def opened(episode_id: str | None) -> None:
            if episode_id:
                self.dismiss(episode_id)
            else:  # Something may have been forgotten there.
                self.run_worker(self._change(None, ""))

        if self._chosen and self._chosen.topic:
            names = [theme.name for theme in self._report.themes]
            self.app.push_screen(MemoryBrowser(self._session, names, topic=self._chosen.topic), opened)

    def _change_chosen(self, work: Callable[[Memory], Awaitable[str]], *, advance: bool) -> None:
        if fact := self._chosen and self._chosen.fact:
            later = (row.fact.id for row in self._rows[(self._list.highlighted or 0) + 1 :] if row.fact)
            self.run_worker(self._change(lambda: work(fact), next(later, "") if advance else fact.id))

    async def _change(self, work: Callable[[], Awaitable[str]] | None, then: str) -> None:
        """`then` is the id of the fact to go on to, or of the one that it replaces."""
        try:
            outcome = await work() if work else ""
            self._report = await self._beliefs.report()
        except Exception as error:
            self._say(log.explain(error), failed=True)
            return
        successors = (fact.belief.successor for fact in self._report.facts if fact.id == then and fact.belief)
        self._draw(self._list.highlighted or 0, next(successors, None) or then)
        if outcome:
            self._say(one_line(outcome, self._message.size.width))

    def _draw(self, place: int = 0, fact_id: str = "") -> None:
        report, (chosen, rows, keys) = self._report, _PAGES[self._page]
        tabs = (Content.styled(f" {name} ", "reverse" if name == chosen else "dim") for name, _, _ in _PAGES)
        self._tabs.update(Content(" ").join(list(tabs)))
        if report.brier is not None:
            self._box.border_subtitle = (
                f"Brier score {report.brier:.2f} on {counted(report.answers, 'answer')}: 0 is perfect"
            )
        else:
            self._box.border_subtitle = ""
        self._rows = list(rows(report))
        self._list.set_options(Option(row.label, disabled=row.detail is None) for row in self._rows)
        choices = [number for number, row in enumerate(self._rows) if row.detail]
        wanted = (number for number, row in enumerate(self._rows) if row.fact and row.fact.id == fact_id)
        self._list.highlighted = next(wanted, min(choices, key=lambda n: abs(n - place), default=None))
        self._describe()
        self._say(keys)

    def _say(self, text: str, *, failed: bool = False) -> None:
        self._message.set_class(failed, "failed").update(Content(printable(text)))
