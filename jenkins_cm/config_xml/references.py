"""XStream writes an object once, and `reference="../path"` wherever it occurs again."""

from __future__ import annotations

import re
from copy import deepcopy

from jenkins_cm.config_xml.document import MAX_DEPTH, Element

_STEP = re.compile(r"([^\[\]]+)(?:\[([1-9][0-9]{0,5})\])?")
# References can double a tree at each level, like entities. Past this, they are left as written.
_MOST_COPIED = 20_000


def expand_references(root: Element) -> None:
    """Put a copy in place of each reference, so that parts can be compared and moved alone.

    A reference to an enclosing element stays, and holds wherever the depth stays the same.
    """
    budget = _MOST_COPIED
    for element in root.findall(".//*[@reference]"):
        if not element.get("reference", "").strip("./"):
            continue
        target = _target(element)
        above = list(element.iterancestors())
        if target is None or target is element or target in above or target.get("reference"):
            continue
        depths = [(inner, _depth(inner)) for inner in target.iter()]
        budget -= len(depths) + sum(len(inner.text or "") for inner, _ in depths) // 100
        if budget < 0:
            return
        shift = len(above) - depths[0][1]
        if max(depth for _, depth in depths) + shift >= MAX_DEPTH:
            continue
        copy = deepcopy(target)
        for inner, (_, depth) in zip(copy.iter(), depths, strict=True):
            path = inner.get("reference", "")
            steps = path.count("..")
            if not path.strip("./") and steps > depth - depths[0][1]:
                inner.set("reference", "/".join([".."] * (steps + shift)))
        del element.attrib["reference"]
        element.text = copy.text
        element[:] = list(copy)


def _depth(element: Element) -> int:
    return sum(1 for _ in element.iterancestors())


def _target(element: Element) -> Element | None:
    here: Element | None = element
    for step in element.get("reference", "").split("/"):
        found = _STEP.fullmatch(step)
        if here is None or found is None:
            return None
        if step == "..":
            here = here.getparent()
        elif step != ".":
            named = [child for child in here if child.tag == found[1]]
            index = int(found[2] or 1) - 1
            here = named[index] if index < len(named) else None
    return here
