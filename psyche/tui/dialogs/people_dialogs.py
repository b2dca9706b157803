"""The dialogs for merging, splitting and renaming a person or a thing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from psyche.text import one_line, printable
from psyche.tui.dialogs.me_pages import relation_label
from psyche.types.knowledge import Entity, Relation


class MergeDialog(ModalScreen[Entity]):
    """Dismissed with the other entity that is the same as this one. Namesakes are listed first."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, entity: Entity, others: Sequence[Entity]) -> None:
        super().__init__(classes="dialog")
        self._entity = entity
        self._others = sorted(others, key=lambda other: (other.name != entity.name, other.name.casefold()))
        self._detail = Static(id="detail")

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Which of these is the same?"
            yield Static(_described(self._entity), classes="lead")
            yield OptionList(*map(_described, self._others))
            yield self._detail
            yield Static("Enter merges · Esc cancels", id="message")

    @on(OptionList.OptionHighlighted)
    def _show_detail(self, event: OptionList.OptionHighlighted) -> None:
        relations = self._others[event.option_index].relations
        quotes = dict.fromkeys(quote for relation in relations for quote in relation.receipts)
        self._detail.update(Content("\n".join(f"You said: {_shown(quote, 200)}" for quote in quotes)))

    @on(OptionList.OptionSelected)
    def _choose(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._others[event.option_index])


class SplitDialog(ModalScreen[list[Relation]]):
    """Dismissed with the relations that are someone else's, each with one receipt."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("space", "tick"),
        Binding("a", "tick_relation"),
        Binding("enter", "confirm", priority=True),
    ]

    def __init__(self, entity: Entity) -> None:
        super().__init__(classes="dialog")
        self._entity = entity
        self._receipts = [
            replace(relation, receipts=(quote,))
            for relation in entity.relations
            for quote in relation.receipts
        ]
        self._ticked: set[Relation] = set()
        self._list = OptionList()
        self._detail = Static(id="detail")
        self._hint = Static(id="message")

    @property
    def _chosen(self) -> Relation:
        return self._receipts[self._list.highlighted or 0]

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = f"Which of these are about another {self._entity.kind}?"
            yield Static(_described(self._entity), classes="lead")
            yield from (self._list, self._detail, self._hint)

    def on_mount(self) -> None:
        self._draw()

    @on(OptionList.OptionHighlighted)
    def _show_detail(self) -> None:
        self._detail.update(Content(f"You said: {_shown(self._chosen.receipts[0], 600)}"))

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self._ticked ^= {self._chosen}
        self._draw()

    def action_tick_relation(self) -> None:
        chosen = self._chosen
        alike = {one for one in self._receipts if (one.subject, one.label) == (chosen.subject, chosen.label)}
        self._ticked = self._ticked - alike if alike <= self._ticked else self._ticked | alike
        self._draw()

    def action_confirm(self) -> None:
        if 0 < len(self._ticked) < len(self._receipts):
            self.dismiss(list(self._ticked))
        else:
            self._hint.add_class("failed").update("Tick at least one with Space, and leave at least one.")

    def _draw(self) -> None:
        highlighted = self._list.highlighted or 0
        self._list.set_options(map(self._row, self._receipts))
        self._list.highlighted = highlighted
        self._hint.remove_class("failed").update(
            "Space ticks · a ticks the whole relation · Enter splits · Esc cancels"
        )

    def _row(self, receipt: Relation) -> Content:
        return Content.assemble(
            ("[x] ", "bold") if receipt in self._ticked else "[ ] ",
            (f"{_shown(relation_label(receipt), 18):<18} ", "dim"),
            _shown(receipt.receipts[0], 200),
        )


class RenameDialog(ModalScreen[str]):
    """Dismissed with the new name, or with None if the name is unchanged."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, entity: Entity) -> None:
        super().__init__(classes="dialog")
        self._entity = entity
        self._original = printable(entity.name) if entity.aliases else ""

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = f"What is this {self._entity.kind} called?"
            yield Input(self._original, compact=True)
            yield Static("Enter saves · an empty name undoes a rename · Esc cancels", id="message")

    @on(Input.Submitted)
    def _save(self, event: Input.Submitted) -> None:
        self.dismiss(None if event.value == self._original else event.value)


def _described(entity: Entity) -> Content:
    labels = (relation_label(relation) for relation in entity.relations)
    about = ", ".join(label for label in labels if label not in ("", entity.name, entity.kind))
    return Content.assemble(_shown(entity.name, 80), (f"  {_shown(about, 200)}", "dim"))


def _shown(text: str, width: int) -> str:
    return printable(one_line(text, width))
