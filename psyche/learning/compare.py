"""Finding the stored facts that are nearest to a claim, and how the claim bears on each."""

from dataclasses import dataclass
from typing import Literal

from psyche.learning import extract, grounding
from psyche.learning.background_model import BackgroundModel
from psyche.learning.checker.checker import Checker
from psyche.mnemosyne import keywords
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.mnemosyne.store.store import Store
from psyche.types.knowledge import Trust
from psyche.types.messages import Memory

Verdict = extract.Bearing | Literal["doubts"]
"""How the later of two statements bears on the earlier. `doubts` is a replacement that only one check saw."""

_BY_KEYWORD, _BY_SUBJECT = 12, 40
_MOST_COMPARED = 3
_NEAR, _VERY_NEAR = 0.35, 0.6
"""Cosines between two facts."""
_LIKELY, _SURELY = 0.5, 0.95
_SELDOM_TWO, _SHARED_SUBJECT = ("home", "work"), 0.35
"""Two facts on one of these subjects count as this much nearer. "I live in Leeds" and "I moved to Oslo" have
a cosine of only 0.26.
"""


@dataclass(frozen=True)
class Neighbour:
    fact: Memory
    verdict: Verdict


def identical(store: Store, claim: Claim) -> list[Neighbour]:
    """The stored facts that have just the claim's words."""
    facts = store.memories.get(store.facts.sharing_words(claim.text[:LONGEST_FACT], _BY_KEYWORD)).values()
    return [Neighbour(fact, "same") for fact in facts if _are_identical(fact.text, claim.text)]


@dataclass(frozen=True)
class Comparer:
    store: Store
    model: BackgroundModel
    checker: Checker
    trust: Trust

    async def neighbours(self, claim: Claim, itself: str = "") -> list[Neighbour]:
        """`itself` is the claim's own id, if it is stored already."""
        if len(claim.text) > LONGEST_FACT:
            return []
        if claim.receipt and (same := identical(self.store, claim)):
            return same
        return [
            Neighbour(fact, await self._verdict(claim, fact, nearness))
            for nearness, fact in await self._nearest(claim, itself)
        ]

    async def _nearest(self, claim: Claim, itself: str) -> list[tuple[float, Memory]]:
        store = self.store
        # When a message is read again, whatever was once thought to have replaced it is judged again too.
        rivals = store.facts.successors_of_those_from(claim.receipt.message_id) if claim.receipt else []
        ids = [
            *rivals,
            *store.facts.sharing_words(claim.text, _BY_KEYWORD),
            *store.facts.on_subject(claim.subject, _BY_SUBJECT),
        ]
        facts = [
            fact
            for fact in store.memories.get(ids).values()
            if fact.id != itself and len(fact.text) <= LONGEST_FACT
        ]
        cosines = await self.checker.nearness(claim.text, [fact.text for fact in facts])
        scored = (
            (cosine + (_SHARED_SUBJECT if claim.subject == fact.subject in _SELDOM_TWO else 0), fact)
            for cosine, fact in zip(cosines, facts, strict=True)
        )
        ranked = sorted(scored, key=lambda pair: pair[0], reverse=True)
        return [pair for pair in ranked if pair[0] >= _NEAR][:_MOST_COMPARED]

    async def _verdict(self, claim: Claim, fact: Memory, nearness: float) -> Verdict:
        if _are_identical(fact.text, claim.text):
            return "same"
        if fact.created_at > claim.said_at:
            earlier, later, quote = claim.text, fact.text, fact.receipts[0].quote if fact.receipts else ""
        else:
            earlier, later, quote = fact.text, claim.text, claim.receipt.quote if claim.receipt else ""
        is_english = all(rating.is_english for rating in await self.checker.rate([earlier, later]))
        if self.trust == Trust.FULL:
            verdict = await self._checked_opinion(earlier, later, quote or later, is_english=is_english)
        else:
            verdict = await self._inferred(earlier, later, nearness) if is_english else "unrelated"
        if verdict == "same" and not grounding.has_names_and_numbers(fact.text, claim.text):
            return "unrelated"  # The claim is the earlier and fuller of the two, and must not be lost.
        said_together = claim.receipt and claim.receipt.message_id in {
            receipt.message_id for receipt in fact.receipts[:1]
        }
        return "unrelated" if said_together and verdict in ("replaces", "doubts") else verdict

    async def _checked_opinion(self, earlier: str, later: str, quote: str, *, is_english: bool) -> Verdict:
        """The model's opinion, as far as a second check agrees."""
        match await extract.compare(self.model, earlier, later, quote):
            case "same" if grounding.has_names_and_numbers(earlier, later):
                clash = is_english and (await self.checker.infer(earlier, later)).contradicts >= _SURELY
                return "unrelated" if clash else "same"
            case "refines" if grounding.has_names_and_numbers(later, earlier):
                keeps_its_words = grounding.share_said(earlier, later) == 1
                if is_english:
                    inference = await self.checker.infer(later, earlier)
                    agreed = inference.entails >= _LIKELY or (
                        keeps_its_words and inference.contradicts < _LIKELY
                    )
                    return "refines" if agreed else "unrelated"
                return "refines" if keeps_its_words else "unrelated"
            case "replaces":
                agreed = is_english and (await self.checker.infer(later, earlier)).contradicts >= _LIKELY
                return "replaces" if agreed else "doubts"
        return "unrelated"

    async def _inferred(self, earlier: str, later: str, nearness: float) -> Verdict:
        """By inference alone. It takes a dog and a cat for a contradiction, so it replaces nothing."""
        forward, backward = await self.checker.infer(earlier, later), await self.checker.infer(later, earlier)
        if forward.entails >= _SURELY and grounding.has_names_and_numbers(earlier, later):
            return "same"
        if backward.entails >= _SURELY and grounding.share_said(earlier, later) == 1:
            return "refines"
        if min(forward.contradicts, backward.contradicts) >= _SURELY and nearness >= _VERY_NEAR:
            return "doubts"
        return "unrelated"


def _are_identical(one: str, other: str) -> bool:
    return keywords.spelled(one) == keywords.spelled(other)
