"""The pages of `/me`, as rows that each have a detail to show when highlighted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from textual.content import Content

from psyche.phrases import describe_belief
from psyche.text import counted, day, listed, one_line, printable
from psyche.types.knowledge import Belief, Entity, FactKind, Relation, Theme
from psyche.types.messages import BeliefReport, Memory

_STAGES = {
    "frozen": "not moving",
    "unfreezing": "getting ready",
    "changing": "under way",
    "refreezing": "settling in",
}
_GROUPS = {
    "person": "People",
    "pet": "Pets",
    "place": "Places",
    "project": "Projects",
    "goal": "Goals",
    "fear": "Fears",
}
_EPISODES_SHOWN = 5
_EX = re.compile(r"(ex|former)\b")

StyledLine = tuple[str, str]
"""A text and its style."""


@dataclass(frozen=True)
class Row:
    label: Content
    detail: Content | None = None
    """The text shown while the row is highlighted. None for a heading."""
    fact: Memory | None = None
    topic: str | None = None
    entity: Entity | None = None

    @property
    def id(self) -> str | None:
        """The id of the row's fact or entity."""
        shown = self.fact or self.entity
        return shown.id if shown else None


def profile(report: BeliefReport) -> Iterator[Row]:
    """The profile in the order that the model sees it, then the held facts that could be put in."""
    shown = {fact.id for fact in report.profile}
    others = [fact for fact in report.facts if fact.id not in shown and fact.belief and fact.belief.held]
    return _fact_rows({"Always in view": report.profile, "Recalled when they matter": others}, report)


def beliefs(report: BeliefReport) -> Iterator[Row]:
    groups: dict[str, list[Memory]] = {
        "In doubt": [],
        **{f"{kind.capitalize()}s": [] for kind in get_args(FactKind)},
        "No longer held": [],
    }
    for fact in report.facts:
        assert fact.belief is not None
        headings = {"current": f"{fact.belief.kind.capitalize()}s", "doubted": "In doubt"}
        groups[headings.get(fact.belief.status, "No longer held")].append(fact)
    return _fact_rows(groups, report)


def graph(report: BeliefReport) -> Iterator[Row]:
    """A tree in which each entity appears once: under the user, or else under an entity related to it."""
    children: dict[str | None, list[Entity]] = defaultdict(list)
    parents: dict[str, str | None] = {}
    ids = {entity.id for entity in report.entities}
    for entity in report.entities:
        others = ids - {entity.id}
        subjects = [
            relation.subject if relation.subject in others else None
            for relation in entity.relations
            if relation.label
        ]
        parent = ancestor = None if None in subjects else next(iter(subjects), None)
        while ancestor and ancestor != entity.id:  # A merge can leave two entities under each other.
            ancestor = parents.get(ancestor)
        parents[entity.id] = None if ancestor else parent
        children[parents[entity.id]].append(entity)

    def branch(entities: list[Entity], parent: str | None, indent: str) -> Iterator[Row]:
        for entity in entities:
            last = entity is entities[-1]
            yield _entity_row(entity, parent, indent + ("└─ " if last else "├─ "), report)
            yield from branch(children[entity.id], entity.id, indent + ("   " if last else "│  "))

    for kind, heading in _GROUPS.items():
        if entities := [entity for entity in children[None] if entity.kind == kind]:
            yield _heading_row(heading)
            yield from branch(entities, None, "")


def rejected(entities: Sequence[Entity], report: BeliefReport) -> Iterator[Row]:
    if entities:
        yield _heading_row("Rejected: y brings one back")
    yield from (_entity_row(entity, None, " ✗ ", report) for entity in entities)


def relation_label(relation: Relation) -> str:
    return f"former {relation.label}" if relation.past and relation.label else relation.label


def themes(report: BeliefReport) -> Iterator[Row]:
    for heading, recurring in (("Themes that recur", True), ("Topics of one episode", False)):
        chosen = [theme for theme in report.themes if (len(dict(theme.topics)) > 1) == recurring]
        if chosen:
            yield _heading_row(heading)
        yield from (_theme_row(theme, report) for theme in chosen)


def _fact_rows(groups: Mapping[str, Sequence[Memory]], report: BeliefReport) -> Iterator[Row]:
    by_id, replaced = {fact.id: fact for fact in report.facts}, defaultdict(list)
    for fact in report.facts:
        replaced[fact.belief.successor if fact.belief else None].append(fact)
    for heading, facts in groups.items():
        if facts:
            yield _heading_row(heading)
        yield from (_fact_row(fact, by_id, replaced) for fact in facts)


def _fact_row(fact: Memory, by_id: dict[str, Memory], replaced: dict[str | None, list[Memory]]) -> Row:
    belief = fact.belief
    assert belief is not None
    lines = [
        (f"{describe_belief(belief)} · {day(fact.created_at)}", "$secondary"),
        (one_line(fact.text, 1000), ""),
    ]
    if rival := by_id.get(belief.rival or ""):
        lines.append((f"Is this still true? You later said: {one_line(rival.text, 200)}", "$warning"))
    lines += [(f"You said: {one_line(receipt.quote, 300)}", "dim") for receipt in fact.receipts]
    if successor := by_id.get(belief.successor or ""):
        lines.append((f"From {day(successor.created_at)}: {one_line(successor.text, 200)}", "dim"))
    earlier = list(replaced[fact.id])
    for old in earlier:
        lines.append((f"Before, on {day(old.created_at)}: {one_line(old.text, 200)}", "dim"))
        earlier += [older for older in replaced[old.id] if older not in earlier]
    label = Content.assemble(
        (f"{_status_mark(belief):>4}  {day(fact.created_at):>11}  ", "dim"),
        (printable(one_line(fact.text, 200)), "" if belief.held else "dim"),
    )
    return Row(label, _lines(lines), fact=fact)


def _status_mark(belief: Belief) -> str:
    if not belief.held:
        return "✗" if belief.status == "rejected" else "–"
    return "✓" if belief.confirmed or belief.author == "user" else f"{belief.confidence:.0%}"


def _entity_row(entity: Entity, parent: str | None, tree_prefix: str, report: BeliefReport) -> Row:
    labels = [
        relation_label(relation)
        for relation in entity.relations
        # Someone who is a partner again is not shown as a "former ex".
        if relation.subject == parent and not (relation.past and _EX.match(relation.label))
    ]
    about = [label for label in labels if label not in ("", entity.name, entity.kind)]
    if entity.stage:
        about.append(f"{entity.stage} ({_STAGES[entity.stage]})")
    traits = (
        entity.kind.capitalize(),
        entity.closeness and f"{entity.closeness} closeness",
        f"strength {entity.strength:.2f}",
        entity.aliases[1:] and f"also {listed(entity.aliases[1:])}",
    )
    lines = [(" · ".join(trait for trait in traits if trait), "$secondary")]
    receipts = dict.fromkeys(quote for relation in entity.relations for quote in relation.receipts)
    lines += [(f"You said: {one_line(quote, 200)}", "") for quote in receipts]
    lines += [(f"In {_episode_label(id_, report)}", "dim") for id_ in entity.episodes[:_EPISODES_SHOWN]]
    label = Content.assemble(
        (tree_prefix, "dim"), printable(entity.name), (printable(f"  {', '.join(about)}"), "dim")
    )
    return Row(label, _lines(lines), entity=entity)


def _theme_row(theme: Theme, report: BeliefReport) -> Row:
    lines: list[StyledLine] = []
    for episode_id, topic in theme.topics[: 2 * _EPISODES_SHOWN]:
        figures = f"{topic.name}, {counted(topic.mentions, 'mention')}, sentiment {topic.sentiment:+.1f}"
        lines += [(f"{_episode_label(episode_id, report)} · {figures}", "$secondary"), (topic.context, "")]
    about = f"  {theme.category}, {counted(len(dict(theme.topics)), 'episode')}"
    return Row(
        Content.assemble(f"  {printable(theme.name)}", (about, "dim")), _lines(lines), topic=theme.name
    )


def _episode_label(episode_id: str, report: BeliefReport) -> str:
    episode = report.episodes.get(episode_id)
    return f"“{one_line(episode.title, 24)}”, {day(episode.active_at)}" if episode else "an emptied episode"


def _heading_row(text: str) -> Row:
    return Row(Content.styled(text, "bold $primary"))


def _lines(lines: Iterable[StyledLine]) -> Content:
    return Content("\n").join([Content.styled(printable(text), style) for text, style in lines])
