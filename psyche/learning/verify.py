"""Turning what a model proposes into claims, by checks that do not trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from psyche.learning import grounding
from psyche.learning.batch import Batch
from psyche.learning.checker.checker import Checker
from psyche.learning.extract import Proposal
from psyche.learning.typed_message import TypedMessage
from psyche.mnemosyne.english.names import Sighting, relatives
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.text import one_line, sentences, well_formed
from psyche.types.feelings import speaks_of_self_harm
from psyche.types.knowledge import Trust
from psyche.types.messages import Memory, Receipt

_LEAST_SHARE_SAID = 0.6
"""Of a fact's words, where inference does not show that it follows from the message."""
_ENTAILED, _CONTRADICTED = 0.5, 0.9
_LASTING = 0.5
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Verifier:
    checker: Checker
    batch: Batch
    known: Sequence[Memory]
    """The facts that the model was shown."""
    trust: Trust

    async def claim_for(self, proposal: Proposal) -> Claim | None:
        text = " ".join(well_formed(proposal.fact).split())
        if not (proposal.lasts or proposal.subject == "plans") or not 0 < len(text) <= LONGEST_FACT:
            return None
        for message in self.batch.messages:
            span = message.find(proposal.quote)
            if span and await self._passes(text, message, span):
                quote = message.words(span)
                claim = Claim.said(text, quote, message.memory, self.trust, proposal.kind, proposal.subject)
                about = sightings(proposal, text, self._sources(message))
                return replace(claim, about=about, borrowed=self._borrowed(text, message))
        return None

    async def _passes(self, text: str, message: TypedMessage, span: range) -> bool:
        if not (is_fit_to_keep(text) and is_fit_to_keep(message.words(span))):
            return False
        sources, exchange = self._sources(message), f"{self.batch.question_before(message)} {message.text}"
        if not (grounding.has_names_and_numbers(sources, text) and grounding.share_said(text, exchange)):
            return False
        in_their_words = grounding.share_said(text, sources) >= _LEAST_SHARE_SAID
        (rating,) = await self.checker.rate([text])
        if not rating.is_english:
            return in_their_words
        inference = await self.checker.infer(self._premise(message, span), text)
        if self.trust == Trust.FULL:
            return inference.entails >= _ENTAILED or (
                in_their_words and inference.contradicts < _CONTRADICTED
            )
        supported = inference.entails >= _ENTAILED
        return supported and rating.lasting >= _LASTING and self.batch.is_meant(message, span)

    def _premise(self, message: TypedMessage, span: range) -> str:
        """The sentences that hold the quote."""
        around = (one for one in message.sentences() if one.start < span.stop and span.start < one.stop)
        return " ".join(map(message.words, around))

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
        return (Sighting(about.type, label.lower() or about.type, name),) if name else ()
    return (Sighting(about.type, label.lower(), name, whose),)
