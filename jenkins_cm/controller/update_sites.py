"""A controller's update sites: having it download from them, and what they warn of."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from jenkins_cm.advisory import CORE, Advisory
from jenkins_cm.controller.bridge import Bridge
from jenkins_cm.controller.protocol import BridgeError

PAUSES = (0.5, 2.0)
"""Seconds before each further attempt at a download."""
DAY = 86_400
_STALE = 7 * DAY


@dataclass(frozen=True, slots=True)
class Mirror:
    """It stands in for the server of the update site `default`."""

    url: str
    authorization: str | None = field(default=None, repr=False)


class UpdateSites:
    """Advisories come with answers that a run asks for anyway, so they cost it no request."""

    def __init__(self, bridge: Bridge, mirror: Callable[[], Mirror | None]) -> None:
        self._bridge, self._mirror = bridge, mirror
        self._listed: list[Mapping[str, Any]] = []
        self._next_start: Mapping[str, str] | None = None
        self.fetched: float | None = None
        """When the controller got the oldest of its sites' data. None if it is known of none."""

    def download(self, verb: str, /, **arguments: Any) -> Any:
        """A call that has the controller download something. It is repeated where that may help."""
        found = self._mirror()
        mirror = found and {"url": found.url.rstrip("/"), "authorization": found.authorization}
        for pause in PAUSES:
            try:
                return self._bridge.call(verb, mirror=mirror, **arguments)
            except BridgeError as error:
                if not error.details.get("again"):
                    raise
            time.sleep(pause)
        return self._bridge.call(verb, mirror=mirror, **arguments)

    def offers(
        self, names: Sequence[str], *, refresh: bool = False, wanted: str | None = None
    ) -> tuple[dict[str, Any], Sequence[str]]:
        """What is on offer, and why some sites could not be fetched.

        A refresh that fails is tried again, unless it is for a `wanted` plugin that is there.
        """
        for pause in (*PAUSES, 0) if refresh else (0,):
            answer = self.download("update_center", names=names, refresh=refresh)
            if not (troubles := answer.pop("$troubles", ())) or answer.get(wanted):
                break
            time.sleep(pause)
        return answer, troubles

    def hear(
        self, advisories: Mapping[str, Any], next_start: Mapping[str, str] | None = None
    ) -> None:
        """`next_start` has the versions that the answer covers beside those that are loaded."""
        listed = list(advisories["listed"])
        if next_start is None:
            said = [{**each, "loaded": False} for each in listed]
            listed += (each for each in self._listed if not each["loaded"] and each not in said)
        else:
            self._next_start = next_start
        self._listed, self.fetched = listed, advisories["fetched"]

    def expect(self, next_start: Mapping[str, str]) -> None:
        """These are all the plugins that there will be."""
        if next_start != self._next_start:
            self._ask(next_start)

    def renew(self) -> Sequence[str]:
        """Fetch the sites' data and ask it again. Gives why some could not be fetched."""
        _, troubles = self.offers([], refresh=True)
        self._ask(self._next_start)
        return troubles

    def _ask(self, next_start: Mapping[str, str] | None) -> None:
        self.hear(self._bridge.call("plugins", expected=next_start)["advisories"], next_start)

    @property
    def advisories(self) -> list[Advisory]:
        """Security warnings first."""
        found = {
            self._advisory(each) for each in self._listed if each["loaded"] or self._stays(each)
        }
        return sorted(found, key=lambda each: (each.kind != "security", each.component, str(each)))

    @property
    def staleness(self) -> str | None:
        if self.fetched is None or time.time() - self.fetched < _STALE:
            return None
        day = time.strftime("%Y-%m-%d", time.gmtime(self.fetched))
        return f"an update site's data is from {day}, so later security warnings are not known"

    def _stays(self, listed: Mapping[str, Any]) -> bool:
        if self._next_start is None or listed["name"] is None:
            return True
        return bool(self._next_start.get(listed["name"]) == listed["version"])

    def _advisory(self, listed: Mapping[str, Any]) -> Advisory:
        state: Literal["installed", "incoming", "outgoing"] = "incoming"
        if listed["loaded"]:
            state = "installed" if self._stays(listed) else "outgoing"
        about = (listed["id"], listed["message"], listed["url"], listed["offered"])
        return Advisory(listed["kind"], listed["name"] or CORE, listed["version"], state, *about)
