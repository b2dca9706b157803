"""What a request to look back needs, which is not what is most like its words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, zip_longest
from typing import Literal

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.passages import Passage
from psyche.mnemosyne.search.query import Query
from psyche.mnemosyne.search.unasked.association import passages_around
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import EVERYTHING, MemoryFilter

LATELY = timedelta(days=14)

_MOST_CONSIDERED = 300
_MOST_OF_A_KIND, _MOST_OF_A_RELATION = 30, 10
_PROFILE_TOKENS = 200
"""The profile is in view already, so only the top of it is repeated beside the question."""
_SURELY_TELLING = 0.7
_ABOUT_PEOPLE = "Who are my family, my partner, my friends and the people I work with?"
_LEAST_SCORE_ABOUT_PEOPLE = 0.1
_RELATIONS = (
    "mum mom mother dad father sister brother son daughter "
    "wife husband partner girlfriend boyfriend friend boss colleague"
)
"""Searched for by keyword, because an embedding keeps a sentence's subject and loses who was in it."""


@dataclass(frozen=True)
class Review:
    store: Store
    statement_index: StatementIndex | None
    query: Query
    wanted: MemoryFilter
    now: datetime

    async def passages(self, kind: Literal["recap", "feelings", "about_me", "people"]) -> list[Passage]:
        """The most needed come first."""
        match kind:
            case "recap":
                return _in_turn(self._digests(), self._main_statements())
            case "feelings":
                return [*self._feelings(), *self._digests(), *self._main_statements()]
            case "about_me":
                profile = self.store.profile.choose(self.wanted.persona, _PROFILE_TOKENS)
                return [*self.store.passages.openings(fact.id for fact in profile), *self._most_telling()]
            case "people":
                known = self.store.passages.openings(self.store.entities.sources_of_people(_MOST_OF_A_KIND))
                return _in_turn(known, self._naming_relations(), await self._about_people())

    @property
    def _period(self) -> tuple[datetime, datetime]:
        return self.query.span or (self.now - LATELY, self.now)

    def _digests(self) -> list[Passage]:
        ids = self.store.memories.passing(MemoryFilter("summary", *self._period), _MOST_CONSIDERED)
        return _day_by_day(self.store.passages.openings(ids))

    def _main_statements(self) -> list[Passage]:
        """A digest may be unwritten yet, or miss the point, so the user's own words go with it."""
        statements = self.store.statements.said_between(*self._period, _MOST_CONSIDERED)
        weighted = zip(passages_around(statements, self.store), statements, strict=True)
        ordered = sorted(weighted, key=lambda pair: pair[0].salience + pair[1].weight / 3, reverse=True)
        return _day_by_day([passage for passage, _ in ordered])

    def _feelings(self) -> list[Passage]:
        ids = self.store.appraisals.strongest_feelings(*self._period, _MOST_OF_A_KIND)
        return _day_by_day(self.store.passages.openings(ids))

    def _most_telling(self) -> list[Passage]:
        """Of the latest statements, which are those that sleep may not have turned into facts yet."""
        latest = self.store.statements.said_between(EVERYTHING.since, EVERYTHING.before, _MOST_CONSIDERED)
        telling = sorted(latest, key=lambda statement: statement.weight, reverse=True)[:_MOST_OF_A_KIND]
        return passages_around([one for one in telling if one.weight >= _SURELY_TELLING], self.store)

    def _naming_relations(self) -> list[Passage]:
        """The best for each relation in turn, so that one who is often spoken of cannot take all the room."""
        passages = self.store.passages
        found = (
            passages.get(passages.matching([term], _MOST_OF_A_RELATION))
            for term in keywords.terms(_RELATIONS)
        )
        return _in_turn(*([passage for passage in some if passage.tells] for some in found))

    async def _about_people(self) -> list[Passage]:
        if self.statement_index is None:
            return []
        scores = await self.statement_index.bearing_on(_ABOUT_PEOPLE, _MOST_OF_A_KIND)
        ids = (id_ for id_, score in scores.items() if score >= _LEAST_SCORE_ABOUT_PEOPLE)
        return passages_around(self.store.statements.get(ids), self.store)


def _day_by_day(passages: Sequence[Passage]) -> list[Passage]:
    """Each day's first passage, then each day's second, so that one busy day cannot take all the room."""
    days: dict[date, list[Passage]] = defaultdict(list)
    for passage in passages:
        days[passage.created_at.astimezone().date()].append(passage)
    return _in_turn(*days.values())


def _in_turn(*lists: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in chain.from_iterable(zip_longest(*lists)) if passage]
