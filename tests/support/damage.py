"""Ways to spoil a well-formed input."""

import copy

from hypothesis import strategies as st

TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from([10**400, -1, 1e308, ""])
)


def junk(*words):
    """Any JSON, with these among its keys and values."""
    known = st.sampled_from(words) if words else TEXT
    return st.recursive(
        SCALARS | known,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(known, inner, max_size=3),
        max_leaves=6,
    )


@st.composite
def damaged(draw, value, most=3):
    """With some of its parts, at any depth, replaced or gone."""
    value = copy.deepcopy(value)
    places = list(_places(value))
    words = sorted(
        {str(word) for holder, key in places for word in (key, holder[key]) if isinstance(word, str)}
    )
    for number in sorted(draw(st.sets(st.integers(0, len(places) - 1), max_size=most)), reverse=True):
        holder, key = places[number]
        if draw(st.integers(0, 4)):
            holder[key] = draw(junk(*words))
        else:
            del holder[key]
    return value


@st.composite
def spliced(draw, data, pieces):
    """Text or bytes, with some stretches replaced."""
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(pieces) + data[start + draw(st.sampled_from([0, 1, 2, 8, 10**6])) :]
    return data


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
