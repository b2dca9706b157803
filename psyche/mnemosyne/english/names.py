"""The people, pets, places, projects, goals and fears that a clause speaks of."""

from collections.abc import Iterator
from dataclasses import dataclass

from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.english.patterns import pattern, table
from psyche.mnemosyne.english.words import RELATIONS, is_common, stem
from psyche.types.knowledge import EntityKind

_TABLE = table("names")
_NAME = pattern("<<name>>", _TABLE["parts"])
_RELATIVES, _ALIASES = (
    [pattern(source, _TABLE["parts"]) for source in _TABLE[key]] for key in ("relatives", "aliases")
)
_PARENTS = ("Mum", "Mom", "Dad")
_VERB = pattern(r"\w{4,}ed")
_CAMEL_CASE = pattern(r"(?-i:[a-z]{2}[A-Z])")
_PARTING = pattern(_TABLE["parting"], _TABLE["parts"])
_THINGS = [(kind, label, pattern(source, _TABLE["parts"])) for kind, label, source in _TABLE["things"]]


@dataclass(frozen=True)
class Sighting:
    kind: EntityKind
    label: str
    name: str
    """Empty for a relative who is not named."""
    whose: str = ""
    """The name or label of whoever it belongs to. Empty for the user."""


def relatives(clause: str) -> list[Sighting]:
    found: dict[int, Sighting] = {}
    for source in _RELATIVES:
        for match in source.finditer(clause):
            label, name = match["label"].lower(), match["name"]
            if tier := tier_of(label):
                whose = match.groupdict().get("whose") or ""
                name = "" if is_common(name) or _VERB.fullmatch(name) else name[:1].upper() + name[1:]
                found.setdefault(
                    match.start("label"), Sighting("pet" if tier == "pet" else "person", label, name, whose)
                )
    partings = (Sighting("person", "ex", match[match.lastindex or 0]) for match in _PARTING.finditer(clause))
    return [*(found[place] for place in sorted(found)), *partings]


def things(clause: str) -> Iterator[Sighting]:
    for kind, label, source in _THINGS:
        if (match := source.search(clause)) and not is_common(match["name"]):
            if label == "home" and not could_be_a_place(match["name"], clause):
                continue
            yield Sighting(kind, label, match["name"])


def could_be_a_place(name: str, clause: str) -> bool:
    """People move to Linux and to marketing, too."""
    return not (
        _CAMEL_CASE.search(name)
        or subjects.category_of(name) in ("technical", "work")
        or ("moved" in clause and subjects.category_of(clause) == "technical")
    )


def aliases(text: str) -> Iterator[tuple[str, str]]:
    return ((match["name"], match["alias"]) for source in _ALIASES for match in source.finditer(text))


def people_in(clause: str, known: frozenset[str]) -> list[str]:
    """As a later "she" could be spelled out. `known` has the stems of the names that are already known."""
    found = [one.name if one.whose else f"my {one.label} {one.name}".strip() for one in relatives(clause)]
    found = found or [f"my {word.lower()}" for word in _NAME.findall(clause) if word in _PARENTS]
    return found or [name for name in _NAME.findall(clause) if stem(name) in known]


def tier_of(label: str) -> str | None:
    """A closeness, or `pet`."""
    if label.startswith(("ex-", "ex ")):
        return "neutral"
    if "-in-law" in label:
        return "secondary"
    return "primary" if label == "best friend" else RELATIONS.get(stem(label.rpartition(" ")[2]))
