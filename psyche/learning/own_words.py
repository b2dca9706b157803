"""Learning without a model that can be trusted to: the user's own sentences stand as the facts."""

from dataclasses import replace

from psyche.learning.batch import Batch
from psyche.learning.checker.checker import Checker
from psyche.learning.typed_message import TypedMessage
from psyche.learning.verify import is_fit_to_keep, lasts_a_while
from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.assertions import is_first_person
from psyche.mnemosyne.english.names import relatives
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.types.knowledge import Subject, Trust

_LASTING = 0.7
_LEAST_WORDS = 3


async def claims_in(batch: Batch, checker: Checker) -> list[Claim]:
    """The sentences that the classifier takes for lasting facts. It reads only English."""
    candidates = [
        (message, span)
        for message in batch.messages
        for span in message.sentences()
        if _stands_alone(message.words(span)) and batch.is_meant(message, span)
    ]
    ratings = await checker.rate([message.words(span) for message, span in candidates])
    return [
        claim_of(message, span, rating.subject)
        for (message, span), rating in zip(candidates, ratings, strict=True)
        if rating.is_english
        and (rating.lasting >= _LASTING or lasts_a_while(message.words(span), message.memory.created_at))
    ]


def claim_of(message: TypedMessage, span: range, subject: Subject | None) -> Claim:
    sentence = message.words(span)
    claim = Claim.said(sentence, sentence, message.memory, Trust.WEAK, "fact", subject)
    return replace(claim, about=tuple(relatives(sentence)))


def _stands_alone(sentence: str) -> bool:
    right_size = len(keywords.spelled(sentence)) >= _LEAST_WORDS and len(sentence) <= LONGEST_FACT
    return right_size and is_first_person(sentence) and is_fit_to_keep(sentence)
