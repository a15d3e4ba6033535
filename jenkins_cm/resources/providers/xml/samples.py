"""One round trip answers for all the jobs of a template.

Two jobs have the same *form* if their declared configs, and their live ones, differ only in free
text that is the same on both sides. If Jenkins turns one declaration into its live config, it does
so for the other. An edit on either side gives a job a form of its own, and so its own round trip.
"""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from lxml import etree

from jenkins_cm.config_xml import Element
from jenkins_cm.resources.providers.receipts import Receipt
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig, XmlDeclaration

_LEAF = re.compile(r"(<[^<>/]+>[^<]+)(?=</)")
# Switches, numbers and constants may decide what Jenkins makes of other fields. So may the lists
# of names in which it records what a Jenkinsfile has set.
_DECISIVE = re.compile(r"<string>.*|<[^>]+>\s*(?:(?i:true|false)|[-\d.]*|[A-Z_]+)\s*", re.DOTALL)
_PLAIN_PATH = re.compile(r"[\w./*@$-]+")


@dataclass(slots=True)
class Sample:
    """The first job of a form."""

    name: str
    compared: bool = False
    receipt: Receipt | None = None
    """If it has no drift."""

    @classmethod
    def of(cls, config: Config, live: LiveConfig) -> Sample | None:
        """None if nothing can answer for this one."""
        resource = config.resource
        whole = config.is_managed and type(resource).amend is XmlDeclaration.amend
        # A path with a condition may select other parts where the text differs.
        if not whole or resource.secrets or not all(map(_PLAIN_PATH.fullmatch, config.ignored)):
            return None
        declared, root = resource.declared_kind(config.turn), live.parsed()
        if declared is None or resource.detach(config, root, live) or config.remarks:
            return None
        if (form := form_of(resource.cleaned(declared), root)) is None:
            return None
        key = (cls, type(resource), *config.ignored, form)
        return config.turn.shared(key, lambda: cls(live.name))

    def note(self, config: Config, live: LiveConfig) -> None:
        """After its own comparison. Its warnings name fields that Jenkins drops, and no text."""
        own, self.compared = config.holding_receipt(live), True
        self.receipt = own if own and not (own.secrets or own.unproven) else None

    def answer_for(self, config: Config, live: LiveConfig) -> bool:
        if self.receipt:
            own = replace(self.receipt, declared=config.fingerprint, live=live.digest)
            own.store(config.turn, config.resource.receipt_name(live.name))
        return self.receipt is not None


def form_of(declared: Element, live: Element) -> bytes | None:
    """A digest of both, with a number in place of each free text. None if one has moved."""
    sides = [_LEAF.split(etree.tostring(root, encoding="unicode")) for root in (declared, live)]
    ours, theirs = (side[1::2] for side in sides)
    shared = set(theirs)
    free: dict[str, str] = {}
    for leaf in ours:
        if leaf in shared and leaf not in free and (tag := _tag_if_free(leaf)):
            free[leaf] = f"{tag}\0{len(free)}"
    if sorted(filter(free.__contains__, ours)) != sorted(filter(free.__contains__, theirs)):
        return None
    for side in sides:
        side[1::2] = [free.get(leaf, leaf) for leaf in side[1::2]]
    return hashlib.sha256("\1".join(map("".join, sides)).encode()).digest()


@lru_cache(maxsize=1024)
def _tag_if_free(leaf: str) -> str:
    return "" if _DECISIVE.fullmatch(leaf) else leaf.partition(">")[0]
