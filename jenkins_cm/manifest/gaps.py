"""Signs that what was read is not all that is declared.

While there is one, nothing is removed for being undeclared. YAML has no end marker that people
use, so a file that is cut between two entries shows no sign.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jenkins_cm.manifest.deferred import deferred_in, is_literal
from jenkins_cm.scalars import leaves

_OPEN_END = re.compile(rb"(\s-|:|: +[|>][+-]?)$")


@dataclass(frozen=True, slots=True)
class Gap:
    reason: str
    """Completes "nothing was pruned, since ...", and says what to do."""
    families: Collection[str] = ()
    """The families whose resources may be missing; empty for any."""
    controller: str | None = None
    """The controller that they would be on; None for any."""
    file: str | None = None
    """The manifest file that looks cut off, as its entries' locations name it."""
    identity: str | None = None
    """The one resource that may be missing; None for any."""
    of_generator: bool = False
    """It holds only until that generator runs again, which may then have the controller to ask."""

    def may_hide(self, controller: str | None, families: Collection[str]) -> bool:
        """With no controller, the question is about local files, which all of them share."""
        here = controller is None or self.controller in (None, controller)
        return here and (not self.families or any(each in self.families for each in families))


def cut_off(data: Mapping[str, Any], text: bytes) -> str | None:
    """Why a manifest file looks unfinished. `data` still has its null values."""
    for key in ("resources", "include"):
        if key in data and data[key] is None:
            return f"has nothing after `{key}:`; write `{key}: []` if none is meant"
    if all(value is None or key.startswith(("x-", ".", "$")) for key, value in data.items()):
        return "declares nothing; write `resources: []` in it if that is meant"
    return open_end(data["resources"], text) if list(data)[-1] == "resources" else None


def open_end(last: Any, text: bytes) -> str | None:
    """The same for any YAML file, from the data that it ends with."""
    while last and isinstance(last, dict | list):
        last = list(last.values() if isinstance(last, dict) else last)[-1]
    if last in (None, "") and _OPEN_END.search(text[-200:].replace(b"\0", b"").rstrip()):
        return "ends in a key or dash with no value; finish that line or remove it"
    return None


def may_read(data: Any, variables: Collection[str]) -> bool:
    """Whether a template or condition in some data may read one of these variables."""
    words = words_read(data)
    return words is None or "vars" in words or any(word in variables for word in words)


def words_read(data: Any) -> set[str] | None:
    """The words of its templates and conditions; None if only the run has the text of one."""
    templates = [each.argument for each in deferred_in(data) if each.tag == "template"]
    if not is_literal(templates):
        return None
    texts = (leaf for leaf in leaves([templates, list(_conditions(data))]) if isinstance(leaf, str))
    return {word for text in texts for word in re.findall(r"\w+", text)}


def _conditions(data: Any) -> Iterator[Any]:
    if isinstance(data, list):
        for each in data:
            yield from _conditions(each)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from [value] if key.endswith(("when", "until")) else _conditions(value)
