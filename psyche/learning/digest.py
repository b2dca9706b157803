"""Digesting a finished episode, a part at a time: a title, a summary and its topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel, OnErrorOmit

from psyche.core.budget import how_many_fit
from psyche.learning import grounding
from psyche.learning.background_model import BackgroundModel
from psyche.learning.typed_message import MAX_CHARACTERS
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.keywords import is_small_talk
from psyche.mnemosyne.search.similarity import Similarity
from psyche.mnemosyne.store.store import Store
from psyche.text import listed, one_line, quoted, sentences, well_formed
from psyche.types.knowledge import Category, Topic, Trust
from psyche.types.messages import Memory, Summary

MAX_TOPICS = 7

_PART_MESSAGES = 60
_PART_TOKENS = 1500
_USER_CHARACTERS, _REPLY_CHARACTERS = 600, 200
_QUOTED_MESSAGES, _QUOTED_CHARACTERS = 2, 120
_LEAST_SHARE_SAID = {Trust.CHECKED: 0.6, Trust.FULL: 0.3}
"""Of the words of a title, or of a summary's sentence."""

NamedTopic = tuple[str, Category]


class ProposedTopic(BaseModel):
    name: str
    category: Category


class Digest(BaseModel):
    summary: str
    title: str
    topics: list[OnErrorOmit[ProposedTopic]]


_NO_DIGEST = Digest(summary="", title="", topics=[])


@dataclass(frozen=True)
class DigestWriter:
    store: Store
    similarity: Similarity
    model: BackgroundModel

    async def write(self, episode_id: str, trust: Trust) -> str | None:
        """Digests the episode's next part. Returns the digest's id, or None if none was written."""
        store, (start, stop) = self.store, self.next_part(episode_id)
        part = self._memories(episode_id, start, stop)
        user_messages = [
            memory for memory in part if memory.role == "user" and not is_small_talk(memory.text[:600])
        ]
        digest = _NO_DIGEST
        if user_messages and trust > Trust.WEAK:
            part, digest = await self._ask_model(part)
            digest = _grounded(digest, part, _LEAST_SHARE_SAID[trust])
            user_messages = [memory for memory in user_messages if memory in part]
            stop = store.messages.get(part[-1].id).position + 1
        topics = await self._topics_in(user_messages, digest.topics) if user_messages else []
        if not store.memories.all_exist(memory.id for memory in part):
            return None  # A message was taken back meanwhile. The part stays owed.
        with store.transaction():
            store.backlog.mark_digested(episode_id, stop)
            if not user_messages:
                return None
            self._set_topics(episode_id, stop, topics)
            summary = Summary(
                episode_id,
                stop,
                digest.summary or _in_their_words(user_messages),
                part[-1].created_at,
                title=one_line(digest.title or _plain_title(topics, user_messages), 60),
            )
            store.summaries.add(summary, [memory.id for memory in part])
        return summary.id

    def next_part(self, episode_id: str) -> tuple[int, int]:
        """The positions to digest next. They avoid the digests that outlasted an earlier one's removal."""
        start, end = self.store.episodes.get(episode_id).digested_to, self.store.messages.end(episode_id)
        for digested in self.store.summaries.digested_spans(episode_id):
            if digested.start > start:
                end = digested.start
                break
            start = max(start, digested.stop)
        return start, min(start + _PART_MESSAGES, end)

    def _memories(self, episode_id: str, start: int, stop: int) -> list[Memory]:
        ids = (
            message.id for message in self.store.messages.between(episode_id, start, stop) if message.content
        )
        return list(self.store.memories.get(ids).values())

    async def _ask_model(self, part: list[Memory]) -> tuple[list[Memory], Digest]:
        """Asks the model to digest the messages that fit. Returns those, and its answer."""
        lines = [
            f"User: {quoted(memory.text[:_USER_CHARACTERS])}"
            if memory.role == "user"
            else f"Psyche: {quoted(memory.text[:_REPLY_CHARACTERS])}"
            for memory in part
        ]
        sizes = [size + 2 for size in await self.model.backend.count(lines)]
        count = max(1, how_many_fit(sizes, min(_PART_TOKENS, await self.model.room("digest"))))
        return part[:count], await self.model.ask("digest", "\n".join(lines[:count]), Digest) or _NO_DIGEST

    async def _topics_in(
        self, user_messages: Sequence[Memory], proposal: Sequence[ProposedTopic]
    ) -> list[Topic]:
        """The topics that the model proposed, or else those found by rule.

        Either way, a topic that the user never mentioned is dropped.
        """
        proposed = [(well_formed(topic.name), topic.category) for topic in proposal]
        if found := _mentioned_topics(proposed, user_messages):
            return list(found)
        texts = [memory.text[:2000] for memory in user_messages]
        category_scores = await self.similarity.category_scores(" ".join(texts))
        return list(_mentioned_topics(subjects.main_subjects(texts, category_scores), user_messages))

    def _set_topics(self, episode_id: str, stop: int, new_topics: Sequence[Topic]) -> None:
        stop = max([stop, *(span.stop for span in self.store.summaries.digested_spans(episode_id))])
        user_messages = [memory for memory in self._memories(episode_id, 0, stop) if memory.role == "user"]
        earlier = [(topic.name, topic.category) for topic in self.store.topics.of(episode_id)]
        topics = _mentioned_topics(
            [*earlier, *((topic.name, topic.category) for topic in new_topics)], user_messages
        )
        if earlier:
            topics = dict(sorted(topics.items(), key=lambda item: item[0].mentions, reverse=True))
        self.store.topics.set(episode_id, dict(list(topics.items())[:MAX_TOPICS]))


def _mentioned_topics(
    candidates: Sequence[NamedTopic], user_messages: Sequence[Memory]
) -> dict[Topic, list[str]]:
    user_sentences = [
        (memory, sentence, subjects.spelled(sentence))
        for memory in user_messages
        for sentence in sentences(memory.text[:MAX_CHARACTERS])
    ]
    topics, seen = {}, []
    for name, category in candidates:
        words = subjects.spelled(name)
        mentions = [
            (memory, sentence) for memory, sentence, spelled in user_sentences if words and words <= spelled
        ]
        if mentions and words not in seen:
            seen.append(words)
            sentiment = fmean(memory.appraisal.valence if memory.appraisal else 0 for memory, _ in mentions)
            topic = Topic(
                one_line(name, 40), category, len(mentions), sentiment, one_line(mentions[0][1], 200)
            )
            topics[topic] = list(dict.fromkeys(memory.id for memory, _ in mentions))
    return topics


def _grounded(digest: Digest, part: Sequence[Memory], least_share: float) -> Digest:
    """The digest without any title or sentence that the conversation does not support."""
    transcript = "\n".join(["The user, Psyche", *(memory.text[:2000] for memory in part)])

    def is_supported(text: str) -> bool:
        return (
            grounding.has_names_and_numbers(transcript, text)
            and grounding.share_said(text, transcript) >= least_share
            and not grounding.holds_secret(text)
        )

    title = well_formed(digest.title).strip('" .')
    summary = " ".join(filter(is_supported, sentences(well_formed(digest.summary))[:3]))
    return Digest(summary=summary, title=title if is_supported(title.lower()) else "", topics=digest.topics)


def _plain_title(topics: Sequence[Topic], user_messages: Sequence[Memory]) -> str:
    names = [topic.name for topic in topics[:3]]
    return listed(names).capitalize() if len(names) > 1 else user_messages[0].text


def _in_their_words(user_messages: Sequence[Memory]) -> str:
    """The summary where no model has written one: the messages that mattered most, in their order."""
    shown = [memory for memory in user_messages if not grounding.holds_secret(memory.text[:MAX_CHARACTERS])]
    best = sorted(shown, key=lambda memory: memory.importance or 0, reverse=True)[:_QUOTED_MESSAGES]
    quotes = [f"“{one_line(memory.text, _QUOTED_CHARACTERS)}”" for memory in shown if memory in best]
    return f"The user said {listed(quotes)}" if quotes else "The user spoke of something private."
