"""How Jenkins tells the names of items apart, and which it allows."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.xstream.markup import Node


def caseless(name: str) -> str:
    """The key of a `TreeMap` with `String.CASE_INSENSITIVE_ORDER`, which goes char by char."""
    letters = []
    for letter in name:
        if len(letter.upper()) == 1:
            letter = letter.upper()
        letters.append("i" if letter == "\u0130" else letter.lower())
    return "".join(letters)


def name_pattern(config: Node) -> str | None:
    return config.value("projectNamingStrategy/namePattern")


def naming_refusal(config: Node, name: str) -> str | None:
    if (pattern := name_pattern(config)) and not re.fullmatch(pattern, name):
        return f"‘{name}’ does not match the job name convention pattern {pattern}"
    return None
