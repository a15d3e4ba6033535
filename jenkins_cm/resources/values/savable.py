"""Characters that Jenkins cannot write to its XML files.

It takes them into memory all the same, and every later save of that file then fails.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

_UNSAVABLE = re.compile("[\x00\ud800-\udfff\ufffe\uffff]")


def unsavable(text: str) -> tuple[int, str] | None:
    """The line of the first such character, and what to say of it. Quotes none of the text."""
    if not (found := _UNSAVABLE.search(text)):
        return None
    code = ord(found[0])
    if code == 0:
        what, advice = "a NUL character", "; if it comes from a UTF-16 file, save that as UTF-8"
    elif 0xDC80 <= code <= 0xDCFF:
        what, advice = "a byte that is not UTF-8", "; give the text as UTF-8"
    else:
        what, advice = f"the character U+{code:04X}", "; remove it"
    line = text.count("\n", 0, found.start()) + 1
    return line, f"holds {what}, which Jenkins cannot save{advice}"


def unsavable_parts(value: Any, *path: Any) -> Iterator[tuple[tuple[Any, ...], str]]:
    """The path of each text or key in nested data that has one, and what to say of it."""
    if isinstance(value, str):
        if fault := unsavable(value):
            yield path, fault[1]
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) and (fault := unsavable(key)):
                yield path, f"a key {fault[1]}"
            else:
                yield from unsavable_parts(item, *path, key)
