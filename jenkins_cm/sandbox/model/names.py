"""How Jenkins tells the names of items apart."""

from __future__ import annotations


def caseless(name: str) -> str:
    """The key of a `TreeMap` with `String.CASE_INSENSITIVE_ORDER`, which goes char by char."""
    letters = []
    for letter in name:
        if len(letter.upper()) == 1:
            letter = letter.upper()
        letters.append("i" if letter == "\u0130" else letter.lower())
    return "".join(letters)
