"""`credentials.system`, as credentials with their domains."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jenkins_cm.manifest.yaml_reader import Map
from jenkins_cm.resources.credentials.attributes import is_usable_id
from jenkins_cm.resources.credentials.by_class import SHARED
from jenkins_cm.resources.credentials.domain import GLOBAL
from jenkins_cm.sources.casc.section import Section

PATTERNS = {"hostname": "hostnames", "hostnameport": "host_ports", "path": "paths"}


def system_credentials(system: Section) -> Iterator[Map]:
    seen: set[str] = set()
    for group in system.only("domainCredentials").items_of("domainCredentials"):
        given = group.only("domain", "credentials").get("domain")
        domain = _domain(given) if given else {"name": GLOBAL}
        if given and domain["name"] != GLOBAL and not group.items_of("credentials"):
            given.skip("it holds no credentials")
        for choice in map(Section.choice, group.items_of("credentials")):
            name = choice.text_of("id", "")
            if name is None or None in domain.values():
                choice.note_unknown("credentials")
            elif not name:
                choice.skip("it has no id, so Jenkins makes up a new one each time", "credentials")
            elif not is_usable_id(name):
                choice.skip("its id cannot be part of a URL", "credentials")
            elif name in seen:
                choice.skip(f"an earlier credential has the id '{name}'", "credentials")
            else:
                seen.add(name)
                yield _entry(choice, name, domain)


def _entry(choice: Section, name: str, domain: dict[str, Any]) -> Map:
    scope = choice.text_of("scope", "global")
    return choice.entry(
        "credentials",
        name,
        kind=choice.key,
        domain=domain,
        scope=scope,
        description=choice.text_of("description", ""),
        arguments=choice.less(*SHARED),
        as_casc=True,
    )


def _domain(domain: Section) -> dict[str, Any]:
    name = domain.only("name", "description", "specifications").text_of("name", "")
    if not name:
        return {"name": None if name is None else GLOBAL}
    result: dict[str, Any] = {"name": name, "description": domain.text_of("description", "")}
    result |= {side + key: [] for key in PATTERNS.values() for side in ("", "excluded_")}
    result["schemes"] = []
    for choice in map(Section.choice, domain.items_of("specifications")):
        kind = choice.key.lower().removesuffix("specification")
        if choice.value is None:
            result["schemes"] = None  # Less than all of the domain would take the rest away.
        elif kind == "scheme":
            result["schemes"] = choice.only("schemes").text_of("schemes", "")
        elif key := PATTERNS.get(kind):
            choice.only("includes", "excludes", *["caseSensitive"] * (kind == "path"))
            result[key] = choice.text_of("includes", "")
            result[f"excluded_{key}"] = choice.text_of("excludes", "")
            if kind == "path":
                result["case_sensitive"] = choice.text_of("caseSensitive", "false")
        else:
            choice.skip("it is a domain specification from another plugin")
    return result
