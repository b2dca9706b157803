"""Answers the model's memory tool, with which it can narrow a search and count."""

from dataclasses import replace

from psyche.mnemosyne import keywords
from psyche.mnemosyne.facts.entities import terms_for
from psyche.mnemosyne.search.prefer_current import mark_outdated
from psyche.mnemosyne.search.ranking import Ranked
from psyche.mnemosyne.search.unasked.for_note import NoteRecall, Recollection
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import Dream, MemoryFilter, MemoryFindings, MemoryRequest, Role

_MOST_SHOWN = 10
_MOST_DREAMS_SHOWN = 3
_MOST_PASSAGES_BESIDE = 3


async def dig(request: MemoryRequest, allowed: MemoryFilter, recall: NoteRecall) -> MemoryFindings:
    """`allowed` is what the persona may recall."""
    store = recall.store
    person, terms = _terms_for_person(request.person, store), tuple(keywords.terms(request.query))
    if request.kind == "dream":
        dreams = [] if allowed.persona else store.dream_journal.dreamt_between(request.since, request.before)
        dreams = [dream for dream in dreams if _holds(dream, person)]
        return MemoryFindings((), tuple(dreams[:_MOST_DREAMS_SHOWN]), len(dreams))

    wanted = replace(allowed, kind=request.kind, since=request.since, before=request.before, holding=person)
    if request.kind == "document":
        return await _dig_in_documents(f"{request.query} {request.person}".strip(), wanted, recall)
    role: Role | None = "user" if request.kind in (None, "message") else None
    counted = store.memories.passing(replace(wanted, role=role, holding=person + terms))
    recollection = await recall.recollect(request.query, wanted=wanted) if terms else Recollection([])
    excerpts = recollection.excerpts
    newest = [
        Ranked(passage, {}, relevant=True) for passage in store.passages.openings(counted[:_MOST_SHOWN])
    ]
    found = {excerpt.memory.id for excerpt in excerpts}
    hits = recall.recall.hits(mark_outdated(newest, store))
    excerpts += [hit.excerpt for hit in hits if hit.relevant and hit.excerpt.memory.id not in found]
    excerpts = excerpts[:_MOST_SHOWN]
    excerpts += [one for one in recollection.documents[:_MOST_PASSAGES_BESIDE] if one not in excerpts]
    return MemoryFindings(tuple(excerpts), (), len(counted))


async def _dig_in_documents(text: str, wanted: MemoryFilter, recall: NoteRecall) -> MemoryFindings:
    """The model has asked for documents, so it is given the best even if they are weak matches."""
    if text:
        query = recall.recall.understand(text, exclude=(), previous="")
        excerpts = [hit.excerpt for hit in await recall.documents.search(query, _MOST_SHOWN, wanted)]
    else:
        excerpts = recall.documents.excerpts(recall.store.documents.passing(wanted, _MOST_SHOWN))
    return MemoryFindings(tuple(excerpts), (), len(excerpts))


def _terms_for_person(name: str, store: Store) -> tuple[tuple[str, ...], ...]:
    """Each word of the name, or any other by which the user speaks of that person: "sister" for Anna."""
    return tuple(
        (*term, *(other for entity in store.entities.find(term[0]) for other in terms_for(entity)))
        for term in keywords.terms(name)
    )


def _holds(dream: Dream, terms: tuple[tuple[str, ...], ...]) -> bool:
    words = set(keywords.spelled(dream.text))
    return all(not words.isdisjoint(map(str.casefold, term)) for term in terms)
