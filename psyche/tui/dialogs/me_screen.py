"""The screen on which the profile is chosen, and beliefs and people are seen and corrected."""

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
from psyche.tui.dialogs.me_people import PeopleActions
from psyche.tui.dialogs.memory_browser import MemoryBrowser
from psyche.tui.session.session import Session
from psyche.types.errors import InputError, PsycheError
from psyche.types.knowledge import Entity
from psyche.types.messages import BeliefReport, Memory

_PAGES = (
    ("Profile", me_pages.profile, "p in or out · y confirms · c corrects · n rejects · ←→ page · Esc closes"),
    ("Beliefs", me_pages.beliefs, "y confirms · c corrects · n rejects · u undoes · ←→ page · Esc closes"),
    (
        "People and things",
        me_pages.graph,
        "m merges · s splits · r renames · n rejects · ←→ page · Esc closes",
    ),
    ("Themes", me_pages.themes, "Enter shows its memories · ←→ page · Esc closes"),
)
_EMPTY = "Nothing yet. Psyche learns from what you have said while you leave it alone."


class MeScreen(ModalScreen[str]):
    """Dismissed with the id of an episode to open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("right", "turn_page(1)", priority=True),
        Binding("left", "turn_page(-1)", priority=True),
        Binding("p", "toggle_in_profile"),
        Binding("y", "review(True)"),
        Binding("n", "review(False)"),
        Binding("c", "correct"),
        Binding("u", "undo"),
        Binding("m", "merge"),
        Binding("s", "split"),
        Binding("r", "rename"),
    ]

    def __init__(self, session: Session, report: BeliefReport) -> None:
        super().__init__(classes="dialog")
        self._session = session
        self._beliefs = session.client.beliefs
        self._belief_report = report
        self._people = session.client.people
        self._rejected: list[Entity] = []
        self._page = 0
        self._rows: list[me_pages.Row] = []
        self._undoable_ids: list[str] = []
        self._box = Vertical()
        self._tabs = Static(id="tabs")
        self._list = OptionList()
        self._detail = Static()
        self._hint = Static(id="message")

    @property
    def _chosen(self) -> me_pages.Row | None:
        return None if self._list.highlighted is None else self._rows[self._list.highlighted]

    def compose(self) -> ComposeResult:
        with self._box:
            yield from (self._tabs, self._list, VerticalScroll(self._detail, id="detail"), self._hint)

    async def on_mount(self) -> None:
        self._box.border_title = "What Psyche believes about you"
        self._draw()
        try:
            self._rejected = await self._people.rejected()
        except PsycheError as error:
            self._show_hint(log.explain(error), failed=True)

    def action_turn_page(self, step: int) -> None:
        self._page = (self._page + step) % len(_PAGES)
        self._draw()

    def action_toggle_in_profile(self) -> None:
        async def toggle(fact: Memory) -> str:
            shown = all(other.id != fact.id for other in self._belief_report.profile)
            await self._beliefs.set_in_profile(fact.id, shown=shown)
            return f"{'Put in' if shown else 'Taken out of'} the profile: {fact.text}"

        self._change_chosen(toggle, advance=False)

    def action_review(self, agreed: bool) -> None:
        async def review(fact: Memory) -> str:
            self._undoable_ids.append(await self._beliefs.review(fact.id, agreed=agreed))
            return f"{'Confirmed' if agreed else 'Rejected'}, and u undoes it: {fact.text}"

        self._change_chosen(review, advance=True)
        self._change_chosen_entity(PeopleActions.restore if agreed else PeopleActions.reject)

    def action_merge(self) -> None:
        self._change_chosen_entity(PeopleActions.merge)

    def action_split(self) -> None:
        self._change_chosen_entity(PeopleActions.split)

    def action_rename(self) -> None:
        self._change_chosen_entity(PeopleActions.rename)

    def action_correct(self) -> None:
        async def correct(fact: Memory) -> str:
            text = await self.app.push_screen_wait(
                EditDialog(fact.text, title="What is true?", save_hint="Enter saves")
            )
            if text is not None:
                self._undoable_ids.append(await self._beliefs.correct(fact.id, text))
            return "" if text is None else f"Corrected, and u undoes it: {text}"

        self._change_chosen(correct, advance=False)

    def action_undo(self) -> None:
        async def undo() -> str:
            if not self._undoable_ids:
                raise InputError("There is nothing here to undo. `psyche memory log` has earlier changes.")
            await self._beliefs.undo(self._undoable_ids.pop())
            return "Undone"

        self.run_worker(self._apply_and_redraw(undo))

    @on(OptionList.OptionHighlighted)
    def _show_detail(self) -> None:
        self._detail.update((self._chosen and self._chosen.detail) or _EMPTY)

    @on(OptionList.OptionSelected)
    def _browse(self) -> None:
        def browser_closed(episode_id: str | None) -> None:
            if episode_id:
                self.dismiss(episode_id)
            else:  # Something may have been forgotten in the browser, so the beliefs are loaded again.
                self.run_worker(self._apply_and_redraw(None))

        if self._chosen and self._chosen.topic:
            names = [theme.name for theme in self._belief_report.themes]
            self.app.push_screen(
                MemoryBrowser(self._session, names, topic=self._chosen.topic), browser_closed
            )

    def _change_chosen(self, work: Callable[[Memory], Awaitable[str]], *, advance: bool) -> None:
        if fact := self._chosen and self._chosen.fact:
            later = (row.fact.id for row in self._rows[(self._list.highlighted or 0) + 1 :] if row.fact)
            self.run_worker(
                self._apply_and_redraw(lambda: work(fact), next(later, "") if advance else fact.id)
            )

    def _change_chosen_entity(self, work: Callable[[PeopleActions, Entity], Awaitable[str]]) -> None:
        if entity := self._chosen and self._chosen.entity:
            actions = PeopleActions(self.app, self._people, self._belief_report.entities)
            self.run_worker(self._apply_and_redraw(lambda: work(actions, entity), entity.id))

    async def _apply_and_redraw(self, work: Callable[[], Awaitable[str]] | None, next_id: str = "") -> None:
        """Does the work, and redraws with `next_id` highlighted, or the fact that has replaced it."""
        try:
            outcome = await work() if work else ""
            self._belief_report = await self._beliefs.report(self._session.persona)
            self._rejected = await self._people.rejected()
        except Exception as error:
            self._show_hint(log.explain(error), failed=True)
            return
        successors = (
            fact.belief.successor for fact in self._belief_report.facts if fact.id == next_id and fact.belief
        )
        self._draw(self._list.highlighted or 0, next(successors, None) or next_id)
        if outcome:
            self._show_hint(one_line(outcome, self._hint.size.width))

    def _draw(self, near_row: int = 0, wanted_id: str = "") -> None:
        report = self._belief_report
        page_name, make_rows, keys = _PAGES[self._page]
        tabs = (
            Content.styled(f" {name} ", "reverse" if name == page_name else "dim") for name, _, _ in _PAGES
        )
        self._tabs.update(Content(" ").join(list(tabs)))
        if report.brier is not None:
            self._box.border_subtitle = (
                f"Brier score {report.brier:.2f} on {counted(report.answers, 'answer')}: 0 is perfect"
            )
        else:
            self._box.border_subtitle = ""
        self._rows = list(make_rows(report))
        if make_rows is me_pages.graph:
            self._rows += me_pages.rejected(self._rejected, report)
        self._list.set_options(Option(row.label, disabled=row.detail is None) for row in self._rows)
        choices = [number for number, row in enumerate(self._rows) if row.detail]
        wanted = (number for number, row in enumerate(self._rows) if row.id == wanted_id)
        self._list.highlighted = next(wanted, min(choices, key=lambda n: abs(n - near_row), default=None))
        self._show_detail()
        self._show_hint(keys)

    def _show_hint(self, text: str, *, failed: bool = False) -> None:
        self._hint.set_class(failed, "failed").update(Content(printable(text)))
