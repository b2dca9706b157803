"""Small pieces of GBNF."""

import re

MAX_REPEATS = 1000
"""The largest count that a grammar enforces. llama.cpp makes a rule for every repeat, and refuses many."""

_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


def literal(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda found: code_point(ord(found[0])), text) + '"'


def code_point(number: int) -> str:
    return f"\\x{number:02x}" if number < 0x100 else f"\\U{number:08x}"


def any_of(alternatives: list[str]) -> str:
    if not alternatives:
        raise ValueError("no value can fit it")
    return f"({' | '.join(alternatives)})"


def repeats(least: int, most: int | None) -> str:
    return f"{{{min(least, MAX_REPEATS)},{'' if most is None or most > MAX_REPEATS else most}}}"


def text_through(rule: str, ending: str) -> dict[str, str]:
    """Rules for any text up to and including `ending`, whose first character must not recur in it."""
    rules = {}
    for matched, character in enumerate(ending):
        onward = f" {rule}-{matched + 1}" if matched + 1 < len(ending) else ""
        restart = f" | {literal(ending[0])} {rule}-1" if matched else ""
        others = code_point(ord(character)) + code_point(ord(ending[0]))
        name = f"{rule}-{matched}" if matched else rule
        rules[name] = f"{literal(character)}{onward}{restart} | [^{others}] {rule}"
    return rules


def character_before(ending: str) -> str:
    """One character of a text that `ending` closes. A false start on the ending counts as one character."""
    return " | ".join(f"{literal(ending[:n])} [^{code_point(ord(ending[n]))}]" for n in range(len(ending)))


def integer_between(low: int | None, high: int | None) -> str:
    """A bound that is None allows up to sixteen digits, which a double can still hold."""
    largest = 10**16 - 1
    low = -largest if low is None else max(low, -largest)
    high = largest if high is None else min(high, largest)
    negative = [f'"-" {digits}' for digits in _natural_between(max(1, -high), -low)]
    return any_of(negative + _natural_between(max(0, low), high))


def _natural_between(low: int, high: int) -> list[str]:
    """Covers the range with blocks such as 1300 to 1799, which is "1" [3-7] and two free digits."""
    blocks = []
    while low <= high:
        free = 0
        while low and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        prefix, first = divmod(low // 10**free, 10)
        last = min(9, first + (high - low + 1) // 10**free - 1)
        blocks.append(f'"{prefix or ""}" [{first}-{last}]' + (f" [0-9]{{{free}}}" if free else ""))
        low += (last - first + 1) * 10**free
    return blocks
