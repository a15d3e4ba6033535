"""Keys inside `{ }` that may be no keys at all.

YAML reads `{password: a,b}` as the password `a` and a key `b` with no value. Such a key may be the
rest of a secret, so no message quotes it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, Self

from jenkins_cm.redaction import fixed_wording
from jenkins_cm.secrets import is_secret_name

_COMMA = "inside { } a comma ends a value, so put the value of"
_QUOTES = "in quotes if it holds one"
# The pieces of a password that a comma has cut are short, and so are often words of this advice.
fixed_wording(_COMMA, _QUOTES, "a key with no value after", "unknown key with no value after")


class StrayKey(str):
    """A key with no colon after it, or one that follows an unquoted value's comma with no space."""

    after: str | None
    """The key whose unquoted value ends at the comma before this one."""
    bare: bool
    """It has no colon."""

    def __new__(cls, text: str, after: str | None = None, bare: bool = True) -> Self:
        key = super().__new__(cls, text)
        key.after, key.bare = after, bare
        return key

    def explained(self, known: Collection[str] = ()) -> str:
        """`known` are the keys that may stand here."""
        start, colon, _ = self.partition(":")
        if colon and start in known:
            return f"with no value; put a space after the colon of '{start}:'"
        if self.after is None:
            return "with no value; write each as `key: value`, with a space after the colon"
        after = f"'{self.after}'"
        return f"{'with no value ' * self.bare}after {after}; {_COMMA} {after} {_QUOTES}"


def is_bare(key: object) -> bool:
    return isinstance(key, StrayKey) and key.bare


def cut_secrets(data: Any, seen: set[int] | None = None) -> Iterator[str]:
    """The keys that are the rest of a secret. The controller would quote them as unknown fields."""
    seen = set() if seen is None else seen
    if not isinstance(data, dict | list) or id(data) in seen:
        return
    seen.add(id(data))
    for key in data if isinstance(data, dict) else ():
        if is_bare(key) and key.after and is_secret_name(key.after):
            yield key
    for item in data.values() if isinstance(data, dict) else data:
        yield from cut_secrets(item, seen)
