"""The parts of a config that `ignore` leaves to Jenkins."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

from lxml import etree

from jenkins_cm.config_xml.document import Element
from jenkins_cm.errors import ResourceError

# An element, and the name of its attribute if only that is meant.
Part: TypeAlias = tuple[Element, str | None]


def check_xpath(xpath: str) -> str | None:
    """What is wrong with an entry of `ignore`, as a sentence; None if it is sound.

    An unknown function inside a predicate shows only when `select` meets an element to test.
    """
    try:
        select(etree.Element("checked"), [xpath])
    except ResourceError as error:
        return str(error)
    return None


def select(root: Element, xpaths: Iterable[str]) -> list[Part]:
    """The parts that XPaths name, each as (element, attribute name or None).

    A path starts below the root (`description`), at it (`/project/description`, also without the
    first slash) or anywhere (`//spec`). `text()` stands for its element. Raises `ResourceError`
    for a path that `check_xpath` refuses.
    """
    parts: list[Part] = []
    for xpath in xpaths:
        try:
            found: Any = _compiled(f"/{xpath}" if xpath.startswith(f"{root.tag}/") else xpath)(root)
        except (etree.XPathError, ValueError):
            found = None
        if not isinstance(found, list):
            raise ResourceError(
                f"'{xpath}' is not an XPath that selects elements or attributes;"
                " write one such as 'description' or '//hudson.triggers.TimerTrigger/spec'"
            )
        for one in found:
            if isinstance(one, Element):
                parts.append((one, None))
            elif hasattr(one, "getparent") and not getattr(one, "is_tail", False):
                parts.append((one.getparent(), getattr(one, "attrname", None)))
    return parts


@lru_cache(maxsize=256)
def _compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, regexp=False)
