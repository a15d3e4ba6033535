"""Replacing a `config.xml` with one that is built on it, without undoing someone else's edit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from jenkins_cm.controller import library
from jenkins_cm.controller.reply import Blocked
from jenkins_cm.errors import Stale

if TYPE_CHECKING:
    from jenkins_cm.controller.controller import Controller


@dataclass(frozen=True, slots=True)
class Reading:
    """A target as the bridge read it, with digests for its secrets."""

    target: str
    xml: str = field(repr=False)
    digest: str


def replace_config(
    jenkins: Controller,
    route: str,
    read: Reading | None,
    build: Callable[[str], str],
    *,
    back_up: Callable[[str], None] | None = None,
    **more: object,
) -> Reading | None:
    """Write what `build` makes of the live XML at `route`, or raise `Stale`.

    With a reading, the controller writes only if that still holds, and this gives what it then
    has. With none, the XML is read again just before the write. `back_up` gets the XML as a GET
    gives it. `more` holds further arguments of the bridge's `update_xml`.
    """
    if read is not None:
        xml = build(read.xml)
        if back_up:
            back_up(stored_config(jenkins, route))
        if written := update_xml(jenkins, read, xml, **more):
            return replace(read, xml=written["xml"], digest=written["digest"])
    stored = stored_config(jenkins, route)
    xml = build(stored)
    if back_up:
        back_up(stored)
    library.post_config(jenkins.client, route, xml)
    return None


def update_xml(jenkins: Controller, read: Reading, xml: str, **more: object) -> Any:
    """Write by the bridge, if the reading still holds. Its answer, or None if it was blocked.

    A firewall may object to XML in the script console, and let it through to its own page.
    """
    with suppress(Blocked):
        return jenkins.bridge.call(
            "update_xml",
            target=read.target,
            xml=xml,
            secrets_from=read.target,
            if_unchanged=[{"target": read.target, "digest": read.digest}],
            **more,
        )
    return None


def stored_config(jenkins: Controller, route: str) -> str:
    """The XML of something that was there when it was compared."""
    if (xml := jenkins.rest.get_xml(route)) is None:
        raise Stale("it was deleted while it was being updated; run again")
    return xml
