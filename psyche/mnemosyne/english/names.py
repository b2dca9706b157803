"""Words for relatives and pets: how close each is, and finding them in a sentence."""

import re
from dataclasses import dataclass

from psyche.mnemosyne.english.words import stem
from psyche.types.knowledge import EntityKind

_TIERS = {
    stem(word): tier
    for tier, words in {
        "primary": """wife husband partner spouse girlfriend boyfriend fiance fiancee fiancé fiancée mother
            father parent son daughter child sister brother twin sibling baby""",
        "secondary": """friend grandmother grandfather grandparent grandson granddaughter grandchild aunt
            uncle cousin niece nephew stepmother stepfather stepson stepdaughter stepsister stepbrother godson
            goddaughter godmother godfather flatmate mentor therapist""",
        "neutral": "boss colleague neighbour landlord landlady doctor dentist tutor coach client ex tenant",
        "pet": "dog puppy cat kitten rabbit hamster parrot budgie horse pony tortoise turtle snake ferret",
    }.items()
    for word in words.split()
}
_RELATIVE = re.compile(
    r"""\b(?i:my|our)\ (?:(?:little|big|older|younger|new)\ )?(?P<label>(?:best\ )?[\w-]+)
        (?:(?:,|\ is|\ is\ called|\ is\ named)?\ (?P<name>[A-Z][a-z]+)\b(?!['’]))?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Sighting:
    kind: EntityKind
    label: str
    name: str
    """Empty for a relative who is not named."""
    whose: str = ""
    """The name or label of whoever it belongs to. Empty for the user."""


def relatives(sentence: str) -> list[Sighting]:
    """The people and pets that are introduced plainly, as in "my sister Ann"."""
    return [
        Sighting("pet" if tier == "pet" else "person", match["label"].lower(), match["name"] or "")
        for match in _RELATIVE.finditer(sentence)
        if (tier := tier_of(match["label"].lower()))
    ]


def tier_of(label: str) -> str | None:
    """A closeness, or `pet`."""
    if label.startswith(("ex-", "ex ")):
        return "neutral"
    if "-in-law" in label:
        return "secondary"
    return "primary" if label == "best friend" else _TIERS.get(stem(label.rpartition(" ")[2]))
