"""A fact that the chat model asks to store in mid-reply, when the checker is not loaded."""

from dataclasses import replace

from psyche.learning import grounding, own_words, verify
from psyche.learning.batch import Batch
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.types.errors import InputError
from psyche.types.knowledge import Trust

_LEAST_SHARE_SAID = 0.6


def claim_for(text: str, batch: Batch, trust: Trust) -> Claim:
    """Passes the text through the checks that need no model, or raises InputError.

    Only a fully trusted model's wording stands. Sleep reads the message later, and has the last word.
    """
    for message in batch.messages:
        said = f"{batch.question_before(message)} {message.text}"
        span = message.sentence_most_like(text)
        if not (verify.is_fit_to_keep(text) and verify.is_fit_to_keep(message.words(span))):
            raise InputError("That is not kept as a fact, since it is a secret or is too painful.")
        if (
            max(len(text), len(span)) <= LONGEST_FACT
            and grounding.has_names_and_numbers(said, text)
            and grounding.share_said(text, said) >= _LEAST_SHARE_SAID
            and (trust == Trust.FULL or batch.is_meant(message, span))
        ):
            claim = own_words.claim_of(message, span, subject=None)
            return replace(claim, text=text) if trust == Trust.FULL else claim
    raise InputError("Only what the user has just said of themselves can be noted. Use their own words.")
