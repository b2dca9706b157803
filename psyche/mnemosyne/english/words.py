"""Stems, by which two forms of a word are known for one."""

import functools

import snowballstemmer

_FORMAL = {
    informal: formal
    for formal, informals in {
        "mother": "mum mom mummy mommy mama mam",
        "father": "dad daddy papa",
        "grandmother": "grandma gran granny nan nana",
        "grandfather": "grandpa grandad granddad",
        "child": "kid kids children",
        "brother": "bro",
        "sister": "sis",
        "husband": "hubby",
        "girlfriend": "gf",
        "boyfriend": "bf",
        "colleague": "coworker",
        "neighbour": "neighbor",
        "flatmate": "roommate housemate",
        "boss": "manager",
    }.items()
    for informal in informals.split()
}
_STEMMER = snowballstemmer.stemmer("english")


@functools.lru_cache(20_000)
def stem(word: str) -> str:
    """A word's stem. "Mum" has the same one as "mother"."""
    word = word.casefold()
    return str(_STEMMER.stemWord(_FORMAL.get(word) or _FORMAL.get(word.removesuffix("s"), word)))
