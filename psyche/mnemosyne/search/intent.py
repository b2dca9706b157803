"""What a message is doing, as a classifier reads it from the message's embedding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

LookingBack = Literal["recap", "feelings", "about_me", "people", "dream"]

_LOOKING_BACK_FROM = 0.6


@dataclass(frozen=True)
class Intent:
    """Each property is a probability. `encoders/examples/intents.tsv` shows what each label stands for."""

    probabilities: Mapping[str, float]

    @property
    def small_talk(self) -> float:
        return self._of("small_talk")

    @property
    def impersonal(self) -> float:
        """That the reply would be the same whoever had sent the message."""
        return self._of("small_talk", "general")

    @property
    def asks_of_the_past(self) -> float:
        """That the message asks for something which was said before."""
        return self._of("specific", *get_args(LookingBack))

    @property
    def asks_for_advice(self) -> float:
        return self._of("advice")

    @property
    def tells(self) -> float:
        """That the user is telling something, and asks for nothing."""
        return self._of("telling")

    @property
    def looking_back(self) -> LookingBack | None:
        """The kind of review that the message asks for, if it clearly asks for one."""
        return next((kind for kind in get_args(LookingBack) if self._of(kind) >= _LOOKING_BACK_FROM), None)

    def _of(self, *labels: str) -> float:
        return sum(self.probabilities.get(label, 0) for label in labels)


UNKNOWN = Intent({"specific": 0.5, "advice": 0.5})
"""For a message that the embedder cannot read, or that comes before the embedder is ready."""
