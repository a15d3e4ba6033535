"""The order in which Jenkins puts versions, which is Maven's and not PEP 440's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import zip_longest

_WORDS = ("snapshot", "alpha", "beta", "milestone", "rc", "", "sp")
_SPELLINGS = {"ga": "", "final": "", "cr": "rc", "ea": "rc"}
_INITIALS = {"a": "alpha", "b": "beta", "m": "milestone"}
_TOKEN = re.compile(r"(?<=[0-9])-(?=[0-9])|[0-9]+|[^-.0-9\s]+")

# At one place, a word sorts before a dash between numbers, and that before a number.
_Token = tuple[int, int, str]
_WORD, _DASH, _NUMBER = range(3)
_ZERO: _Token = (_NUMBER, 0, "")
_RELEASE: _Token = (_WORD, _WORDS.index(""), "")


def bare(version: str) -> str:
    """Without the remark that a local build adds: `1.1-SNAPSHOT (private-1a2b-me)`."""
    return version.partition(" (")[0].strip()


@lru_cache(maxsize=4096)
def older(version: str, than: str) -> bool:
    for left, right in zip_longest(_tokens(version), _tokens(than)):
        left, right = left or _nothing(right), right or _nothing(left)
        if left != right:
            return left < right
    return False


def newest(versions: Iterable[str]) -> str:
    return reduce(lambda best, other: other if older(best, other) else best, versions)


def _nothing(other: _Token) -> _Token:
    return _ZERO if other[0] == _NUMBER else _RELEASE


def _tokens(version: str) -> list[_Token]:
    text = bare(version).lower()
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(text):
        word = match[0]
        if text[match.start() - 1 : match.start()] == "-" or word == "-":
            while tokens and tokens[-1] == _ZERO:  # 1.0-rc is 1-rc.
                tokens.pop()
        if word == "-":
            tokens.append((_DASH, 0, ""))
        elif word.isascii() and word.isdigit():
            tokens.append((_NUMBER, int(word[:100]), ""))
        else:
            if text[match.end() : match.end() + 1].isdigit():
                word = _INITIALS.get(word, word)
            word = _SPELLINGS.get(word, word)
            tokens.append((_WORD, _WORDS.index(word) if word in _WORDS else len(_WORDS), word))
    while tokens and tokens[-1] in (_ZERO, _RELEASE):
        tokens.pop()
    return tokens
