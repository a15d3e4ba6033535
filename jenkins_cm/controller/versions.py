"""Which versions of Jenkins are supported, and how they are ordered."""

from __future__ import annotations

import re

MINIMUM = "2.426"
"""The oldest line that the contract suite has run on."""


def is_before(version: str, other: str) -> bool:
    """False for a version that is unknown. Whatever follows the numbers is ignored."""
    return () < _numbers(version) < _numbers(other)


def _numbers(version: str) -> tuple[int, ...]:
    found = re.match(r"\d+(\.\d+)*", version)
    return tuple(map(int, found[0].split("."))) if found else ()
