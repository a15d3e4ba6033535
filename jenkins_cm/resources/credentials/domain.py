"""A domain of credentials: a name, and the hosts, schemes and paths that they are offered for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Self

from lxml import etree
from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, get_text, set_text
from jenkins_cm.config_xml.editing import drop, fill, part, put
from jenkins_cm.resources.base import Attributes, differences
from jenkins_cm.resources.values.shorthand import (
    CommaSeparated,
    Words,
    at_commas,
    at_commas_and_spaces,
)

GLOBAL = "_"
"""The global domain has no name, and this stands for it in Jenkins' URLs."""
_PACKAGE = "com.cloudbees.plugins.credentials.domains"
TAG = f"{_PACKAGE}.Domain"
_SCHEMES = f"{_PACKAGE}.SchemeSpecification"
_PATHS = f"{_PACKAGE}.PathSpecification"
_PATTERNS = {
    "hostnames": f"{_PACKAGE}.HostnameSpecification",
    "host_ports": f"{_PACKAGE}.HostnamePortSpecification",
    "paths": _PATHS,
}


class Domain(Attributes):
    """A domain with its specifications. An empty list removes one."""

    name: str = Field(description="The domain's name.")
    description: str | None = Field(None, description="The domain's description.")
    hostnames: Words | None = Field(None, description="Hosts, such as `*.example.org`.")
    excluded_hostnames: Words | None = Field(None, description="Exceptions to `hostnames`.")
    host_ports: Words | None = Field(None, description="Hosts with ports, such as `git.*:22`.")
    excluded_host_ports: Words | None = Field(None, description="Exceptions to `host_ports`.")
    schemes: Words | None = Field(None, description="URI schemes, such as `https`.")
    paths: CommaSeparated | None = Field(None, description="URI paths, as Ant patterns.")
    excluded_paths: CommaSeparated | None = Field(None, description="Exceptions to `paths`.")
    case_sensitive: bool | None = Field(None, description="Whether paths are case-sensitive.")

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if name.strip() in ("", ".", "..") or re.search(r"[/\\%;\x00-\x1f]", name):
            raise ValueError("a domain needs a name that fits into a URL: no / \\ % or ;")
        return name.strip()

    @model_validator(mode="after")
    def _not_global(self) -> Self:
        if self.name == GLOBAL and self.settings():
            raise ValueError("the global domain has no settings; give this one a name of its own")
        return self

    def settings(self) -> dict[str, Any]:
        """What is declared beside the name, spelt as `described` gives it."""
        declared = self.model_dump(exclude={"name"}, exclude_none=True)
        for name, value in declared.items():
            if isinstance(value, list):
                joined = ",".join(value)
                declared[name] = _items(name, joined.lower() if name == "schemes" else joined)
        return declared

    def changes(self, live: Element | None) -> Iterator[Change]:
        declared = self.settings()
        if not any(described(self.edited(live))[name] for name in ("paths", "excluded_paths")):
            declared.pop("case_sensitive", None)
        for change in differences(declared, None if live is None else described(live)):
            yield Change(f"domain/{change.path}", change.old, change.new)

    def edited(self, live: Element | None) -> Element:
        """The live domain with the declared settings. Other plugins' specifications stay."""
        root = etree.Element(TAG) if live is None else deepcopy(live)
        declared = self.settings()
        wanted = described(root) | declared
        put(root, "name", self.name)
        put(root, "description", self.description)
        holder = part(root, "specifications")
        holder.attrib.pop("class", "")
        for name, tag in _PATTERNS.items():
            sides = {"includes": name, "excludes": f"excluded_{name}"}
            if declared.keys().isdisjoint(sides.values()):
                continue
            drop(holder, tag)
            for side, attribute in sides.items():
                if wanted[attribute]:
                    put(part(holder, tag), side, ",".join(wanted[attribute]))
        if (paths := holder.find(_PATHS)) is not None:
            put(paths, "caseSensitive", wanted["case_sensitive"])
        if "schemes" in declared:
            drop(holder, _SCHEMES)
            if declared["schemes"]:
                schemes = part(part(holder, _SCHEMES), "schemes")
                fill(schemes, map(_string, declared["schemes"]))
                schemes.set("class", "linked-hash-set")
        return root


def described(root: Element) -> dict[str, Any]:
    def text(path: str) -> str:
        return get_text(root.find(path))

    found: dict[str, Any] = {"description": text("description")}
    for name, tag in _PATTERNS.items():
        found[name] = _items(name, text(f"specifications/{tag}/includes"))
        found[f"excluded_{name}"] = _items(name, text(f"specifications/{tag}/excludes"))
    schemes = root.iterfind(f"specifications/{_SCHEMES}/schemes/string")
    found["schemes"] = _items("schemes", ",".join(scheme.text or "" for scheme in schemes))
    found["case_sensitive"] = text(f"specifications/{_PATHS}/caseSensitive") == "true"
    return found


def foreign_specifications(root: Element) -> list[str]:
    tags = (str(each.tag) for each in root.iterfind("specifications/*"))
    return [tag for tag in tags if tag not in (_SCHEMES, *_PATTERNS.values())]


def _items(attribute: str, text: str) -> list[str]:
    """Jenkins matches any of the parts. Only a path may hold a space."""
    split = at_commas if attribute.endswith("paths") else at_commas_and_spaces
    return sorted(set(split(text)))


def _string(text: str) -> Element:
    return set_text(etree.Element("string"), text)
