"""What "forget that" means: the records to put in the forget dialog, for `/forget` or the model's offer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from psyche.agent.toolbox import Toolbox
from psyche.agent.tools.forgetting import offered_words
from psyche.clients.client import Client
from psyche.types.errors import InputError
from psyche.types.messages import ForgetCandidate, Message

Exchange = list[Message]
"""A user's message, then its replies."""

_RECENT_MESSAGES = 100
_SEARCH_HITS = 12
_NO_MATCH = "Nothing like that is remembered. /memory shows weaker matches too."


@dataclass(frozen=True)
class ForgetOffer:
    """An offer that the model has made, and the user has yet to see."""

    request_id: str
    """The user's message that the model was answering."""
    words: str
    """Empty for the exchange before the request."""


class NothingToForgetError(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"Nothing was erased. {reason}")


@dataclass(frozen=True)
class ForgetFinder:
    """Each method returns at least one candidate, or raises `NothingToForgetError`."""

    client: Client
    toolbox: Toolbox
    episode_id: str
    private: bool

    async def for_text(self, text: str) -> list[ForgetCandidate]:
        if found := await self.client.memory.forget_candidates_for_text(text):
            return found
        raise NothingToForgetError(_NO_MATCH)

    async def for_last_exchange(self) -> list[ForgetCandidate]:
        exchanges = await self._recent_exchanges()
        return await self._for_exchange_before(len(exchanges), exchanges)

    async def for_offer(self, offer: ForgetOffer) -> list[ForgetCandidate]:
        """What the model named, and then the request and its replies, which may repeat it."""
        exchanges = await self._recent_exchanges()
        message_ids = [exchange[0].id for exchange in exchanges]
        if offer.request_id not in message_ids:
            raise NothingToForgetError("The message that asked for it is no longer in this conversation.")
        index = message_ids.index(offer.request_id)
        if offer.words:
            found = await self._for_words(offer.words, exchanges)
        else:
            found = await self._for_exchange_before(index, exchanges)
        if self.private:  # The request is not stored.
            return found
        request = self._rows(exchanges[index], "asked for this. Untick it to keep a correction")
        request_ids = {row.id for row in request}
        return merged([*(other for other in found if other.id not in request_ids), *request])

    async def _for_exchange_before(self, index: int, exchanges: Sequence[Exchange]) -> list[ForgetCandidate]:
        if self.private:
            raise NothingToForgetError(
                "This conversation is private, so none of it is kept. /undo takes back the last exchange, "
                "and /forget TEXT finds what was kept before."
            )
        if index == 0:
            raise NothingToForgetError(
                "This episode has no earlier exchange. /forget TEXT looks in them all."
            )
        start = index - 1
        # After a "forget that" which came to nothing, "that" still means what was said before it.
        while start and "" in _offers_in(exchanges[start]):
            start -= 1
        rows = [row for exchange in exchanges[start:index] for row in self._rows(exchange, "")]
        later_ids = {message.id for exchange in exchanges[index:] for message in exchange}
        # Forgetting one "Thanks!" must not tick every earlier one.
        related = [
            replace(other, likely=False)
            if other.kind in ("message", "reply") and other.id not in later_ids
            else other
            for other in await self.client.memory.forget_candidates(exchanges[start][0].id)
        ]
        return merged([*rows, *related])

    async def _for_words(self, words: str, exchanges: Sequence[Exchange]) -> list[ForgetCandidate]:
        """The model's own call holds the words, so requests to forget cannot count as a match."""
        memory = self.client.memory
        request_ids = {message.id for exchange in exchanges if _offers_in(exchange) for message in exchange}
        found = await memory.forget_candidates_for_text(words)
        # If only replies hold the words, the user put it differently, and their message must be searched for.
        if not any(other.likely and other.kind != "reply" and other.id not in request_ids for other in found):
            for hit in await memory.search(words, _SEARCH_HITS):
                if hit.relevant and hit.excerpt.memory.id not in request_ids:
                    closest, *related = await memory.forget_candidates(hit.excerpt.memory.id)
                    found = merged([replace(closest, reason="is the closest match"), *related, *found])
                    break
        if all(other.id in request_ids for other in found):
            raise NothingToForgetError(_NO_MATCH)
        return found

    async def _recent_exchanges(self) -> list[Exchange]:
        exchanges: list[Exchange] = []
        for message in (await self.client.history.transcript(self.episode_id, _RECENT_MESSAGES)).messages:
            if message.role == "user" or not exchanges:
                exchanges.append([])
            exchanges[-1].append(message)
        return exchanges

    def _rows(self, exchange: Exchange, reason: str) -> list[ForgetCandidate]:
        """A reply that only calls tools is shown as those calls."""
        return [
            ForgetCandidate(
                id=message.id,
                kind="message" if message.role == "user" else "reply",
                text=message.content or "; ".join(map(self.toolbox.describe, message.calls)),
                created_at=message.created_at,
                reason=reason if message.role == "user" else "answered the message above",
            )
            for message in exchange
        ]


def merged(candidates: Iterable[ForgetCandidate]) -> list[ForgetCandidate]:
    """Each record once, and ticked if any mention of it is. The ticked ones come first."""
    by_id: dict[str, ForgetCandidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: not candidate.likely):
        by_id.setdefault(candidate.id, candidate)
    return list(by_id.values())


def _offers_in(exchange: Exchange) -> list[str]:
    """The words of each offer to forget that the model made in an exchange."""
    offers = (offered_words(call) for message in exchange for call in message.calls)
    return [words for words in offers if words is not None]
