"""Digesting a finished episode, a part at a time: a title, a summary and its topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import cast, get_args

from psyche.core.budget import how_many_fit
from psyche.learning.background_model import BackgroundModel
from psyche.mnemosyne.english import evidence, subjects
from psyche.mnemosyne.english.support import is_grounded
from psyche.mnemosyne.keywords import is_small_talk
from psyche.mnemosyne.search.similarity import Similarity
from psyche.mnemosyne.store.store import Store
from psyche.text import listed, one_line, quoted, sentences
from psyche.types.knowledge import Category, Topic
from psyche.types.messages import Memory, Summary

MAX_TOPICS = 7

_PART_MESSAGES = 60
_PART_TOKENS = 1500
_USER_CHARACTERS, _REPLY_CHARACTERS = 600, 200
_LINE = re.compile(r"^\W*(Topics|Title|Summary)\W*?:\W*(.+)", re.MULTILINE)
_TOPIC = re.compile(rf"([^(),]+)\(({'|'.join(get_args(Category))})\)")

Subject = tuple[str, Category]


@dataclass(frozen=True)
class DigestWriter:
    store: Store
    similarity: Similarity
    model: BackgroundModel

    async def write(self, episode_id: str) -> str | None:
        """Digests the episode's next part. Returns the digest's id, or None if none was written."""
        store, (start, stop) = self.store, self.next_part(episode_id)
        part = self._memories(episode_id, start, stop)
        user_messages = [
            memory for memory in part if memory.role == "user" and not is_small_talk(memory.text[:600])
        ]
        lines: dict[str, str] = {}
        if user_messages and await self.model.trusted("digest"):
            part, lines = await self._ask_model(part)
            user_messages = [memory for memory in user_messages if memory in part]
            stop = store.messages.get(part[-1].id).position + 1
        topics = await self._topics_in(user_messages, lines.get("Topics", "")) if user_messages else []
        if not store.memories.all_exist(memory.id for memory in part):
            return None  # A message was taken back meanwhile. The part stays owed.
        with store.transaction():
            store.backlog.mark_digested(episode_id, stop)
            if not user_messages:
                return None
            self._set_topics(episode_id, stop, topics)
            summary = _summary(lines, part, user_messages, topics, episode_id, stop)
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

    async def _ask_model(self, part: list[Memory]) -> tuple[list[Memory], dict[str, str]]:
        """Asks the model to digest the messages that fit. Returns those, and its answer's lines by label."""
        lines = [
            f"User: {quoted(memory.text[:_USER_CHARACTERS])}"
            if memory.role == "user"
            else f"Psyche: {quoted(memory.text[:_REPLY_CHARACTERS])}"
            for memory in part
        ]
        sizes = [size + 2 for size in await self.model.backend.count(lines)]
        count = max(1, how_many_fit(sizes, min(_PART_TOKENS, await self.model.room("digest"))))
        return part[:count], dict(_LINE.findall(await self.model.ask("digest", "\n".join(lines[:count]))))

    async def _topics_in(self, user_messages: Sequence[Memory], proposal: str) -> list[Topic]:
        """The topics that the model proposed, or else those found by rule.

        Either way, a topic that the user never mentioned is dropped.
        """
        proposed = [(name.strip(), cast(Category, kind)) for name, kind in _TOPIC.findall(proposal)]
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
    candidates: Sequence[Subject], user_messages: Sequence[Memory]
) -> dict[Topic, list[str]]:
    user_sentences = [
        (memory, sentence, subjects.spelled(sentence))
        for memory in user_messages
        for sentence in sentences(memory.text[: evidence.MAX_CHARACTERS])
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


def _summary(
    lines: dict[str, str],
    part: Sequence[Memory],
    user_messages: Sequence[Memory],
    topics: Sequence[Topic],
    episode_id: str,
    stop: int,
) -> Summary:
    """Builds the digest from the model's lines.

    A title or sentence that the conversation does not support is dropped. If that leaves no title or no text,
    one is made from the topics or from the user's first message.
    """
    transcript, names = "\n".join(memory.text[:2000] for memory in part), [topic.name for topic in topics[:3]]
    title = lines.get("Title", "").strip('" .')
    if not is_grounded(transcript, title.lower(), 0.5):
        title = listed(names).capitalize() if len(names) > 1 else user_messages[0].text
    text = " ".join(
        sentence
        for sentence in sentences(lines.get("Summary", ""))[:3]
        if sentence.endswith(".") and is_grounded(transcript, sentence, 0.6)
    )
    if not text:
        text = (
            f"The user spoke of {listed(names)}."
            if names
            else f"The user began: {quoted(one_line(user_messages[0].text, 150))}"
        )
    return Summary(episode_id, stop, text, part[-1].created_at, title=one_line(title, 60))
