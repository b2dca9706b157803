"""Turning what a model proposes into claims, by checks that do not trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from psyche.dates.ageing import end_of_state
from psyche.learning import grounding
from psyche.learning.batch import Batch
from psyche.learning.checker.checker import Checker
from psyche.learning.extract import Proposal
from psyche.learning.typed_message import TypedMessage
from psyche.mnemosyne.english.assertions import is_first_person
from psyche.mnemosyne.english.names import Sighting, relatives
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.text import one_line, sentences, well_formed
from psyche.types.feelings import speaks_of_self_harm
from psyche.types.knowledge import Trust
from psyche.types.messages import Memory, Receipt

_LEAST_SHARE_SAID = 0.5
"""Of a lesser model's words, the share that must be in the message or the question before it."""
_RELATED = 0.15
"""The least cosine between a fact and its message, if they have no word in common."""
_CONTRADICTED = 0.95
_LASTING = 0.7
_WORTH_KEEPING_FOR = timedelta(days=14)
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Verifier:
    checker: Checker
    batch: Batch
    known: Sequence[Memory]
    """The facts that the model was shown."""

    async def claim_for(self, proposal: Proposal) -> Claim | None:
        """Checks a fully trusted model's fact. The model chooses what lasts, and may draw conclusions."""
        text = _tidied(proposal.fact)
        for message in self.batch.messages if proposal.lasts or proposal.until else ():
            span = message.find(proposal.quote)
            if (
                span
                and self._is_grounded(text, message, span)
                and await self._may_follow(text, message, span)
            ):
                quote = message.words(span)
                claim = Claim.said(text, quote, message.memory, Trust.FULL, proposal.kind, proposal.subject)
                about = sightings(proposal, text, self._sources(message))
                ends_on = None if proposal.lasts else end_of_state(proposal.until, message.memory.created_at)
                if proposal.lasts or ends_on:
                    return replace(
                        claim, about=about, borrowed=self._borrowed(text, message), ends_on=ends_on
                    )
        return None

    async def claim_for_plain(self, fact: str) -> Claim | None:
        """Checks a lesser model's fact. It must keep to the user's words, and the classifier chooses."""
        text, (message,) = _tidied(fact), self.batch.messages
        span = message.sentence_most_like(text)
        if not (
            self._is_grounded(text, message, span)
            and grounding.share_said(text, self._exchange(message)) >= _LEAST_SHARE_SAID
            and self.batch.is_meant(message, span)
        ):
            return None
        (rating,) = await self.checker.rate([text])
        lasts = rating.lasting >= _LASTING or lasts_a_while(text, message.memory.created_at)
        if rating.is_english and not (lasts and is_first_person(text)):
            return None
        subject = rating.subject if rating.is_english else "other"
        claim = Claim.said(text, message.words(span), message.memory, Trust.CHECKED, "fact", subject)
        return replace(claim, about=tuple(relatives(text)), borrowed=self._borrowed(text, message))

    def _is_grounded(self, text: str, message: TypedMessage, span: range) -> bool:
        return (
            0 < len(text) <= LONGEST_FACT
            and is_fit_to_keep(text)
            and is_fit_to_keep(message.words(span))
            and grounding.has_names_and_numbers(self._sources(message), text)
        )

    async def _may_follow(self, text: str, message: TypedMessage, span: range) -> bool:
        """Whether a fact has to do with its message, and does not say the opposite of its quote."""
        exchange, quote = self._exchange(message), message.words(span)
        (nearness,) = await self.checker.nearness(text, [exchange])
        if nearness < _RELATED and not grounding.share_said(text, exchange):
            return False
        if not all(rating.is_english for rating in await self.checker.rate([text, quote])):
            return True
        # Inference often sees a contradiction in a fragment of chat, so it counts only if it holds both ways.
        forward, backward = await self.checker.infer(quote, text), await self.checker.infer(text, quote)
        return min(forward.contradicts, backward.contradicts) < _CONTRADICTED

    def _exchange(self, message: TypedMessage) -> str:
        return f"{self.batch.question_before(message)} {message.text}"

    def _sources(self, message: TypedMessage) -> str:
        """All that a fact from this message may take words from."""
        turns = (*self.batch.context(), *self.batch.shown())
        said = (turn.text for turn in turns)
        return "\n".join([*said, self.batch.question_before(message), *(fact.text for fact in self.known)])

    def _borrowed(self, text: str, message: TypedMessage) -> tuple[Receipt, ...]:
        """Receipts for words that came from other messages, so that forgetting those reaches the fact."""
        missing = grounding.roots(text) - grounding.roots(message.text)
        others = [
            Receipt(turn.memory.id, sentence)
            for turn in reversed((*self.batch.context(), *self.batch.shown()))
            for sentence in sentences(turn.text)
            if turn is not message and sentence in turn.memory.text
        ]
        others += [receipt for fact in self.known for receipt in fact.receipts]
        borrowed = []
        for receipt in others:
            if missing & (roots := grounding.roots(receipt.quote)) and is_fit_to_keep(receipt.quote):
                borrowed.append(receipt)
                missing -= roots
        return tuple(borrowed)


def lasts_a_while(text: str, said_at: datetime) -> bool:
    """Whether a passing state has an end of its own, and is long enough to be worth keeping until then."""
    end = end_of_state(text, said_at)
    return end is not None and end - said_at.astimezone().date() >= _WORTH_KEEPING_FOR


def _tidied(fact: str) -> str:
    return " ".join(well_formed(fact).split())


def is_fit_to_keep(text: str) -> bool:
    """A secret is not, and nor are words of despair, which would otherwise be kept among the user's goals."""
    return not (grounding.holds_secret(text) or speaks_of_self_harm(text))


def sightings(proposal: Proposal, text: str, source: str) -> tuple[Sighting, ...]:
    """Whom or what a fact is about, by the model's word if the source has the name, and else by its own."""
    if not (about := proposal.about):
        return tuple(relatives(text))
    name = one_line(well_formed(about.name), _LONGEST_NAME)
    if grounding.roots(name) and grounding.share_said(name, source) < 1:
        return tuple(relatives(text))
    whose, _, label = one_line(well_formed(about.relation), _LONGEST_NAME).rpartition("'s ")
    if about.type not in ("person", "pet"):
        return (Sighting(about.type, label.lower() or about.type, name, whose),) if name else ()
    return (Sighting(about.type, label.lower(), name, whose),)
