"""The mark that says which manifest made an item.

It stands in the description: the one field that every item has, that any login with Configure can
write, and that a save in the web UI keeps. It names the item too, because "Copy from" copies the
description, and a person's copy must never be pruned.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.folders import paths

# A browser sends a description's line ends as CRLF.
_MARK = re.compile(r"(?:\r?\n){0,2}<!-- Managed by jenkins-cm \(v1\): owner=(\S+) item=(\S+) -->")
# Job Builder knows its own jobs by this at the very end.
JOB_BUILDER_MARK = "<!-- Managed by Jenkins Job Builder -->"


@dataclass(frozen=True, slots=True)
class OwnerMark:
    owner: str
    item: str

    def __str__(self) -> str:
        owner, item = (quote(text, safe="/@+,()") for text in (self.owner, self.item))
        return f"<!-- Managed by jenkins-cm (v1): owner={owner} item={item} -->"

    def is_for(self, path: str) -> bool:
        return paths.key(self.item) == paths.key(path)


def mark_in(description: str | None) -> OwnerMark | None:
    found = _MARK.search(description or "")
    return OwnerMark(unquote(found[1]), unquote(found[2])) if found else None


def unmark(root: Element) -> OwnerMark | None:
    """Take the mark out of a config, and give it."""
    description = root.find("description")
    if description is None or (mark := mark_in(description.text)) is None:
        return None
    description.text = _MARK.sub("", description.text or "")
    return mark


def stamp(root: Element, mark: OwnerMark) -> None:
    """Put a mark into a config that has none."""
    description = root.find("description")
    if description is None:
        description = root.makeelement("description")
        root.insert(0, description)
    text = description.text or ""
    head = text.removesuffix(JOB_BUILDER_MARK)
    gap = "\n\n" if head else ""
    description.text = f"{head}{gap}{mark}{text[len(head) :]}"


def refuse_foreign(
    mark: OwnerMark | None, path: str, owner: str | None, previous: str | None
) -> None:
    if owner and mark and mark.is_for(path) and mark.owner not in (owner, previous):
        raise ResourceError(
            f"two owners claim it: '{mark.owner}' has marked it, and this manifest is '{owner}'. "
            f"Remove it from one of them; to take it over, add `previous_owner: {mark.owner}`"
        )


def mark_changes(mark: OwnerMark | None, wanted: OwnerMark | None) -> list[Change]:
    old, new = (one.owner if one else None for one in (mark, wanted))
    if mark and wanted and old == new and not mark.is_for(wanted.item):
        old = f"{old}, as {mark.item}"
    return [Change("owner", old, new)] * (old != new)
