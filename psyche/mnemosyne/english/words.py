"""A text as words, each marked with whom it is said of, and whether it is denied, wished for or past."""

import functools
import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

import snowballstemmer

from psyche.mnemosyne.english.patterns import table


def _by_word(groups: dict[str, str]) -> dict[str, str]:
    return {word: key for key, words in groups.items() for word in words.split()}


_LEXICON = table("lexicon")
_EMPTY = frozenset(_LEXICON["empty"].split())
_SYNONYMS, _IRREGULAR = _by_word(_LEXICON["synonyms"]), _by_word(_LEXICON["irregular"])
_STEMMER = snowballstemmer.stemmer("english")


@functools.lru_cache(20_000)
def stem(word: str) -> str:
    word = word.casefold()
    word = _SYNONYMS.get(word) or _SYNONYMS.get(word.removesuffix("s")) or _IRREGULAR.get(word, word)
    return str(_STEMMER.stemWord(word))


_GUARDS = _by_word(_LEXICON["guards"])
RELATIONS = {stem(word): tier for word, tier in _by_word(_LEXICON["relations"]).items()}
"""By stem: a closeness, or `pet`."""

_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), spelled)
    for pattern, spelled in (
        ("[’‘]", "'"),
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\bwon't\b|\bwont\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|have|has|had|would|could|should)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\b(i)ve\b|'ve\b", r"\1 have"),
        ("'re\\b", " are"),
        ("'ll\\b", " will"),
        ("'d\\b", " would"),
        (r"\b(he|she|it|that|who)'s\b", r"\1 is"),
        (r"\b\w+[- ]in[- ]laws?\b", "inlaw"),
        (r"\bco-(?=work|found)", "co"),
        (r"(?<=\d),(?=\d{3})", ""),
        (r"\b(\w+) neither\b", r"not \1"),
        (r"^(\w+ing\b.*) is my (?:\w+ )?(?:goal|dream|aim|ambition|plan)\b", r"i want \1"),
    )
]
_PHRASES = [
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), key) for key, pattern in _LEXICON["phrases"].items()
]
_APPOSITION = re.compile(r"\b([A-Z][a-z]+), (my (?:\w+ )?\w+),")
_TOGETHER = re.compile(r"(?:^|(?<=[.!] ))((?:my )?\w+) and i\b([^.!,\n]*)", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r"\d+(?:[.:]\d+)*|[^\W\d_]+|[.!?;:,()—–]|\s-\s")
_I_AM = re.compile(r"\bi (?:am|is) (?:\w+ s|his|her|their)$")
_NEW_SENTENCE = frozenset(".!?")
_TURNS = frozenset(_LEXICON["turns"].split())
_LINKS = frozenset(("and", "or", ",", "plus"))
_OTHERS = frozenset(("he", "she", "they", "his", "her", "their", "who"))
_PREPOSITIONS = frozenset(_LEXICON["prepositions"].split())
_BEFORE_A_MONTH = frozenset(("in", "of", "by", "since", "until", "last", "next", "this"))
_VERBS = frozenset(_LEXICON["verbs"].split())
_FRONTING = frozenset(_LEXICON["fronting"].split())
_STRANGERS = frozenset(_LEXICON["strangers"].split())
LIGHT = frozenset(map(stem, _LEXICON["light"].split()))
_DOING = frozenset(("did", "does", "will", "would"))
_AUXILIARIES = frozenset(("have", "am", "is", "are", "be", "been", "get"))

_CALENDAR = frozenset(_LEXICON["calendar"].split())

USER = frozenset({"i"})


@dataclass(frozen=True)
class Word:
    stem: str
    owner: frozenset[str]
    """Whom it is said of: the stems of a relation and a name, or `USER`."""
    guards: frozenset[str]
    clause: int
    opens: bool
    """Its clause has a subject of its own, and is not just more of the one before."""
    names: bool
    """It is a relation or a proper noun."""
    loose: bool = False
    """It came before the subject, as in "In 2009 I emigrated", so nothing is known of its owner or guards."""
    perfect: bool = False
    """As in "I have bought", which is both past and present."""


def is_common(word: str) -> bool:
    """It cannot be a name, even with a capital."""
    return word.casefold() in _EMPTY | _OTHERS | _CALENDAR | {"i", "my", "you"}


def stems(text: str) -> set[str]:
    return {word.stem for word in read(text)}


@functools.lru_cache(512)
def read(text: str) -> tuple[Word, ...]:
    """Only the words that carry meaning."""
    for pattern, replacement in (*_CONTRACTIONS, *_PHRASES):
        text = pattern.sub(replacement, text)
    text = _TOGETHER.sub(r"i \2 with \1", _APPOSITION.sub(r"\2 \1", text))
    reader = _Reader()
    tokens = [token.strip() for token in _TOKEN.findall(text)]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        reader.take(token, following.casefold())
    return tuple(
        replace(word, owner=frozenset(owner), opens=word.clause in reader.with_subject)
        for word, owner in reader.words
    )


@dataclass
class _Reader:
    words: list[tuple[Word, set[str]]] = field(default_factory=list)
    with_subject: set[int] = field(default_factory=set)
    owner: set[str] = field(default_factory=lambda: set(USER))
    subject: set[str] = field(default_factory=lambda: set(USER))
    antecedent: set[str] | None = None
    """Whoever was last mentioned. It grows as they are named, and so do the owners that share it."""
    naming: bool = False
    guards: frozenset[str] = frozenset()
    clause: int = 0
    begun: bool = False
    """The clause has got past its subject."""
    perfect: bool = False
    adverbial: int | None = None
    """The clause that began the sentence with a preposition, until a subject follows it."""
    comparing: bool = False
    recent: list[str] = field(default_factory=lambda: ["."])

    def take(self, token: str, following: str) -> None:
        word = token.casefold()
        if (
            word in _FRONTING
            and self.recent[-1] in _NEW_SENTENCE | _TURNS | _LINKS
            and self.adverbial is None
        ):
            self.adverbial = self.clause
        if word in ("than", "over") or (word == "to" and self.comparing):
            self.guards |= {"less"} if word == "than" or self.comparing else set()
        elif word in ("is", "was") and "someone" in self.subject:  # As in "The man that I met is".
            self.owner = self.subject
        if word in _NEW_SENTENCE or word in _TURNS or word in _LINKS:
            self._break(word)
        elif word == "i":
            self._begin_late()
            self._speak_of(set(USER))
        elif word in _STRANGERS and not self.begun and self.clause not in self.with_subject:
            self._speak_of({"someone"})
            self.begun = True
        elif word == "you" or (word in ("it", "that", "this") and following in _DOING):
            self._speak_of({word})
        elif word in ("it", "them") and self.begun and (meant := self._last_thing()):
            self.words.append(
                (replace(meant, guards=self.guards, clause=self.clause, loose=False), self.owner)
            )
        elif word in _OTHERS:
            if not (self.begun and (word in ("they", "their") or self._aside())):
                # A model that writes of "the user" goes on with "they".
                self._speak_of(
                    self.antecedent
                    or (
                        self.subject
                        if (self.words or self.with_subject) and word in ("they", "their")
                        else {"someone"}
                    )
                )
        elif (guard := _GUARDS.get(word)) and not (word == "may" and self.recent[-1] in _BEFORE_A_MONTH):
            self.guards |= {guard}
            self.begun = self.begun or guard != "past"
        elif word == "my":
            if stem(following) not in RELATIONS and not (self.begun and self._aside()):
                self._speak_of(set(USER))
        elif word not in _EMPTY:
            self._content(token, word, following)
        self.recent.append(word)

    def _break(self, word: str) -> None:
        self.clause += 1
        self.begun, self.owner, self.comparing = False, self.subject, False
        self.perfect = self.perfect and word in _LINKS
        self.adverbial = self.adverbial if word == "," else None
        self.naming = self.naming and word in ",("
        if word not in _LINKS:
            self.guards &= set() if word in _NEW_SENTENCE or word == "but" else {"said"}

    def _last_thing(self) -> Word | None:
        """What "it" stands for in "He hates opera, but I love it"."""
        earlier = [word for word, _ in self.words if word.clause < self.clause]
        return earlier[-1] if earlier and self.recent[-1] == "like" else None

    def _begin_late(self) -> None:
        """For an "I" that is its clause's subject, though other words came first."""
        cleft = self.recent[-1] in ("where", "what", "why", "how")
        if (cleft or self.clause not in self.with_subject) and not self.guards - {"past"}:
            first = self.clause if self.adverbial is None else self.adverbial
            self.words = [
                (replace(word, clause=self.clause, loose=True) if word.clause >= first else word, owner)
                for word, owner in self.words
            ]
            self.begun = False

    def _speak_of(self, someone: set[str]) -> None:
        self.owner, self.naming = someone, self.naming and someone is self.antecedent
        if not self.begun:
            self.subject, self.guards = someone, self.guards & {"said"}
            self.adverbial, self.perfect = None, False
            self.with_subject.add(self.clause)

    def _aside(self) -> bool:
        """As in "with my sister", which does not make the rest of the clause hers."""
        return not _PREPOSITIONS.isdisjoint(self.recent[-2:])

    def _content(self, token: str, word: str, following: str) -> None:
        root, before = stem(word), self.recent[-1]
        relation = root in RELATIONS
        proper = token.istitle() and not relation and (before not in _NEW_SENTENCE or _acts(word, following))
        if _is_past(word) and not (self.begun or proper):
            helpers = _AUXILIARIES.intersection(takewhile("i".__ne__, reversed(self.recent[-3:])))
            self.perfect = "have" in helpers
            self.guards |= set() if helpers else {"past"}
        self.comparing = (root == "prefer" and following != "to") or self.comparing
        # "I am her manager" is not "my manager".
        role = {"role"} if relation and _I_AM.search(" ".join(self.recent[-5:])) else set()
        owner = set(USER) if "my" in self.recent[-2:] and relation else self.owner
        if word != "have":
            found = Word(
                root, USER, self.guards | role, self.clause, False, relation or proper, perfect=self.perfect
            )
            self.words.append((found, owner))
        if proper and self.naming and self.antecedent and before not in _PREPOSITIONS | {"in"}:
            self.antecedent.add(root)
        elif proper and before in _NEW_SENTENCE:
            self.antecedent, self.naming = {root}, True
            self._speak_of(self.antecedent)
        elif relation and self.naming and self.antecedent and not self.begun and before == "my":
            self.antecedent.add(root)
        elif relation and (before not in ("a", "an") or "have" in self.recent[-4:]):
            self.antecedent, self.naming = {root}, True
            if not (self.begun and self._aside()):
                self._speak_of(self.antecedent)
        else:
            self.naming = False
            self.begun = self.begun or (word != "have" and "my" not in self.recent[-2:])


def _is_past(word: str) -> bool:
    return word in _IRREGULAR or (len(word) > 4 and word.endswith("ed") and not word.endswith("eed"))


def _acts(word: str, following: str) -> bool:
    """Whether a sentence's first word is its subject, going by the verb that follows."""
    verb = following in _VERBS or _is_past(following)
    return verb and not (_is_past(word) or word.endswith("ing"))
