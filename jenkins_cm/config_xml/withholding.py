"""Taking plain secrets out of a config that is to be kept, and putting them back.

Each is replaced by a stand-in that holds its length and a keyed digest. A restore recognises the
secret by that in any text that has it: the live config, a variable, a file of the manifest.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from jenkins_cm import secrets
from jenkins_cm.change import HIDDEN
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.config_xml.document import (
    Element,
    attributes_of,
    get_text,
    parse,
    serialise,
    set_text,
)
from jenkins_cm.config_xml.ignoring import Part, select
from jenkins_cm.config_xml.secrets import is_secret, is_secret_attribute

_DIGITS = 16
_MOST_IN_A_LINE = 3
_STAND_IN = re.compile(rf"\$\{{withheld_(\d{{1,8}})_([0-9a-f]{{{_DIGITS}}})\}}")


def xpath_of(part: Part) -> str:
    element, attribute = part
    return "/".join(filter(None, [address(element), attribute and f"@{attribute}"])) or "."


def address(element: Element) -> str:
    """An XPath that goes by an item's name where it has one, and so outlives a reordering."""
    steps = []
    for each in [element, *element.iterancestors()][:-1]:
        step = path_of(each).rpartition("/")[2]
        name, holder = each.findtext("name") or "", each.getparent()
        if "." in each.tag and name.isprintable() and name and "'" not in name:
            by_name = f"{each.tag}[name='{name}']"
            if holder is not None and holder.xpath(by_name) == [each]:
                step = by_name
        steps.append(step)
    return "/".join(reversed(steps))


@dataclass(frozen=True, slots=True)
class Withholder:
    known: Callable[[str], list[secrets.Span]]
    """Finds the secrets that no name or shape gives away."""
    digest: Callable[[str], str]

    def __call__(self, xml: str, named: Sequence[str]) -> tuple[str, list[str]]:
        """The config to keep, and the XPaths of what was taken out. `named` selects more secrets.

        Ciphertext stays, since a restore needs it.
        """
        root = parse(xml, "the live config")
        declared = {element for element, _ in select(root, named)}
        changed: list[Part] = []
        for element in root.iter("*"):
            text = get_text(element)
            if (kept := self._kept(text, element in declared or is_secret(element))) != text:
                changed.append((set_text(element, kept), None))
            for name, value in attributes_of(element):
                names_a_class = name in ("class", "plugin")
                kept = (
                    value if names_a_class else self._kept(value, is_secret_attribute(name, value))
                )
                if kept != value:
                    element.set(name, kept)
                    changed.append((element, name))
        # The tree has no comments, which may hold a secret too.
        return serialise(root) if changed or "<!--" in xml else xml, list(map(xpath_of, changed))

    def _kept(self, text: str, whole: bool) -> str:
        if whole and secrets.is_placeholder(text):
            return ""
        if secrets.is_sealed(text) or not text.strip() or _STAND_IN.fullmatch(text):
            return text
        if whole:
            return self._stand_in(text)
        # Each secret goes by itself, as that is how a variable holds it.
        text = secrets.replaced(text, self.known(text), self._stand_in)
        return secrets.replaced(text, secrets.plain_spans(text, user_names=False), self._stand_in)

    def _stand_in(self, secret: str) -> str:
        return f"${{withheld_{len(secret)}_{self.digest(secret)[:_DIGITS]}}}"


class Recovery:
    """Puts the secrets of one kept config back, from the live config and from other texts."""

    def __init__(self, sources: Iterable[str], digest: Callable[[str], str]) -> None:
        self._sources, self._digest = sorted(set(sources), key=len), digest
        self.found: set[str] = set()
        self.unsure: list[str] = []
        """The XPaths whose secrets are nowhere."""
        self.incomplete: list[str] = []
        """Those of them for which the live config has no newer secret in the same line."""
        self.whole: list[str] = []
        """The XPaths whose whole text is a secret."""

    def put_back(self, root: Element, withheld: Sequence[str], live: Element | None) -> None:
        """In place."""
        own = [] if live is None else list(map(_text_of, select(live, ["//*", "//@*"])))
        search = cache(lambda size, digits: self._search([*own, *self._sources], size, digits))
        for xpath, part in [(one, part) for one in withheld for part in select(root, [one])]:
            if _STAND_IN.fullmatch(text := _text_of(part)):
                self.whole.append(xpath)
            text = _STAND_IN.sub(lambda at: search(int(at[1]), at[2]) or at[0], text)
            if not text or _STAND_IN.search(text):
                self.unsure.append(xpath)
                now = "" if live is None else "".join(map(_text_of, select(live, [xpath])))
                text = "\n".join(self._with_newer_secret(line, now) for line in text.split("\n"))
            if not text or _STAND_IN.search(text):
                self.incomplete.append(xpath)
                text = "" if _STAND_IN.fullmatch(text) else _STAND_IN.sub(HIDDEN, text)
            _set_text_of(part, text)

    def _search(self, texts: list[str], size: int, digits: str) -> str | None:
        parts = (text[at : at + size] for text in texts for at in range(len(text) - size + 1))
        secret = next((part for part in parts if self._digest(part).startswith(digits)), None)
        self.found.update([secret] if secret else [])
        return secret

    def _with_newer_secret(self, line: str, live: str) -> str:
        """The one live line that differs from this one only in its stand-ins, if there is one."""
        around = _STAND_IN.split(line)[::3]
        if not (1 < len(around) <= _MOST_IN_A_LINE + 1 and "".join(around).strip()):
            return line
        pattern = re.compile(r"(\S+?)".join(map(re.escape, around)))
        alike = list(filter(None, map(pattern.fullmatch, set(live.split("\n")))))
        if len(alike) != 1:
            return line
        self.found.update(alike[0].groups())
        return alike[0][0]


def _set_text_of(part: Part, text: str) -> None:
    element, attribute = part
    if attribute:
        element.set(attribute, text)
    else:
        set_text(element, text)


def _text_of(part: Part) -> str:
    element, attribute = part
    return element.get(attribute, "") if attribute else get_text(element)
