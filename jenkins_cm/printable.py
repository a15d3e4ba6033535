"""Text from outside, made safe to show. Every output passes users' text through here."""

from __future__ import annotations

import re

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f"  # Control characters, but for the tab.
    r"\u2028\u2029"  # Line and paragraph separators.
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # What changes the direction of text.
    r"\u200b\u2060\ufeff\ufff9-\ufffb"  # What has no width, and so makes two names look alike.
    r"\ud800-\udfff\ufffe\uffff]"  # What UTF-8 or XML cannot hold.
)


def printable(text: str) -> str:
    """One line, with an escape such as `\\x1b` for whatever a terminal or a viewer would obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    """The same for a message that has several lines."""
    return "\n".join(map(printable, text.split("\n")))
