"""Where `setting: jenkins` and `setting: location` differ from Jenkins' own bean properties."""

from __future__ import annotations

from typing import Any

from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.resources.providers.describable.overlay import label, overlay
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.values.shorthand import listed
from jenkins_cm.resources.values.variables import VARIABLES_PROPERTY

JENKINS = "jenkins"
JENKINS_CLASS = "hudson.model.Hudson"
LOCATION = "jenkins.model.JenkinsLocationConfiguration"
_WITH_SLASH = (LOCATION, "jenkins.security.ResourceDomainConfiguration")
NODE_PROPERTIES = "globalNodeProperties"
ENVIRONMENT = "environment"
CLOUDS = "clouds"
PRIMARY_VIEW = "primaryView"
UPDATE_CENTER = "updateCenter"
OBSOLETE = ("remotingSecurity",)
"""Configuration as Code takes these, and does nothing."""
FIELD_OF = {"labels": "labelString", ENVIRONMENT: NODE_PROPERTIES}
"""The names of `jenkins` that are ours, and the field behind each."""
OWN_TYPE = {
    "nodes": "node",
    "views": "view",
    "numExecutors": "num_executors",
    "slaveAgentPort": "agent_port",
    "securityRealm": "security_realm",
    "authorizationStrategy": "authorization_strategy",
}
"""Fields of `jenkins` that only a type manages. To set the first two would delete all others."""


def target(name: str, section: str | None = None) -> str:
    name = f"{section}.{name}" if section else name
    return name if name == JENKINS else f"extension:{name}"


def environment_of(properties: list[Any] | None) -> dict[str, str]:
    return {
        entry["key"]: entry["value"] or ""
        for found in properties or ()
        if found["$class"] == VARIABLES_PROPERTY
        for entry in found.get("env") or ()
    }


def other_properties(properties: list[Any] | None) -> list[Any]:
    return [found for found in properties or () if found["$class"] != VARIABLES_PROPERTY]


def with_environment(
    properties: list[Any] | None, variables: dict[str, Any], others: list[Any] | None
) -> list[Any]:
    """The global node properties with these variables. Undeclared others stay as they are."""
    live = environment_of(properties)
    merged = {key: live.get(key) if value is None else value for key, value in variables.items()}
    entries = [{"key": key, "value": value} for key, value in merged.items() if value is not None]
    if others is None:
        placed = enumerate(properties or ())
        others = [{"$live": at} for at, found in placed if found["$class"] != VARIABLES_PROPERTY]
    return [*others, {"$class": VARIABLES_PROPERTY, "env": entries}] if entries else others


def as_stored(class_name: str, field: str, value: Any, live: Any, as_casc: bool) -> Any:
    """What Jenkins makes of a value, where that is more than trimming it."""
    if class_name in _WITH_SLASH and field == "url" and isinstance(value, str) and value.strip():
        return value.strip().removesuffix("/") + "/"
    if (class_name, field) == (JENKINS_CLASS, PRIMARY_VIEW) and isinstance(value, dict):
        return label(value) or value  # Configuration as Code repeats the whole view here.
    if (class_name, field) == (JENKINS_CLASS, "nodeMonitors") and value != "":
        return [_switched_on(one) for one in listed(value)]
    if (class_name, field) == (JENKINS_CLASS, UPDATE_CENTER) and isinstance(value or {}, dict):
        return _with_default_site(value or {"sites": []}, live)
    if (class_name, field) == (JENKINS_CLASS, "labelAtoms"):
        # A label that has only a name exists as soon as anything uses it.
        atoms = _added_to(listed(value), live) if as_casc else overlay(value, live)
        return [atom for atom in atoms if _has_more_than_a_name(atom)]
    return "" if _is_placeholder(class_name, field, value) else value


def _added_to(atoms: list[Any], live: list[dict[str, Any]]) -> list[Any]:
    """Configuration as Code replaces the properties of the labels that it lists, and no more."""
    left = {atom["name"]: atom for atom in live}
    own = [
        {"description": left.pop(label(atom), {}).get("description"), **atom}
        for atom in atoms
        if isinstance(atom, dict)
    ]
    return own + list(left.values())


def _switched_on(monitor: Any) -> Any:
    """One that is listed is on, unless it says otherwise."""
    monitor = {monitor: {}} if isinstance(monitor, str) else monitor
    if not isinstance(monitor, dict) or "$xml" in monitor:
        return monitor
    if "$class" in monitor:
        return {"ignored": False, **monitor}
    return {
        name: {"ignored": False, **(inner or {})} if isinstance(inner or {}, dict) else inner
        for name, inner in monitor.items()
    }


def _with_default_site(centre: dict[str, Any], live: dict[str, Any]) -> dict[str, Any]:
    """Jenkins would add it again at each start."""
    if (sites := centre.get("sites")) is None:
        return centre
    sites = listed(sites) if sites else []
    default = [one for one in live["sites"] if one["id"] == "default"]
    return {**centre, "sites": sites if "default" in map(label, sites) else sites + default}


def check_sites(centre: dict[str, Any]) -> None:
    for site in centre["sites"]:
        if not site["url"]:
            raise ResourceError(f"the update site '{site['id']}' needs a 'url'")


def _has_more_than_a_name(atom: Any) -> bool:
    return not isinstance(atom, dict) or any(
        value for key, value in atom.items() if key != "name" and not key.startswith("$")
    )


def are_usual_monitors(monitors: list[dict[str, Any]]) -> bool:
    """Which there are, and how they spell their thresholds, depends on the version."""
    usual = {"freeSpaceThreshold": ("1GB", "1GiB"), "freeSpaceWarningThreshold": ("2GiB",)}
    return all(
        "<ignored>true<" not in str(value)
        if key.startswith("$")
        else value in usual.get(key, (False,))
        for one in monitors
        for key, value in one.items()
    )


def require_view(turn: Turn, name: str | None) -> None:
    thing = f"view:{name}"
    exists = turn.planned(thing)
    if exists is None:
        exists = turn.jenkins.bridge.call("read", target=thing) is not None
    if not name or "/" in name or not exists:
        raise NotReady(f"there is no view '{name}' at the top; declare it", needs=[thing])


def check_root_url(url: str | None) -> None:
    if url and not url.startswith(("http://", "https://")):
        raise ResourceError("Jenkins drops a 'url' that does not begin with http:// or https://")


def as_read(class_name: str, field: str, value: Any) -> Any:
    return None if _is_placeholder(class_name, field, value) else value


def _is_placeholder(class_name: str, field: str, value: Any) -> bool:
    """With no address set, the getter gives a translated sentence that ends in this one."""
    is_address = class_name == LOCATION and field == "adminAddress"
    return is_address and str(value).rstrip().endswith("<nobody@nowhere>")
