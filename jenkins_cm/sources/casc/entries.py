"""A JCasC document as the entries of a manifest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jenkins_cm.errors import InputError, Problem
from jenkins_cm.manifest.yaml_reader import Map, placed
from jenkins_cm.sources.casc import security
from jenkins_cm.sources.casc.credentials import system_credentials
from jenkins_cm.sources.casc.section import FAMILIES, IN_JENKINS, Section

_GONE = "Jenkins no longer has that setting"
_NOT_COMPARED = {
    "groovy": "the effect of a script cannot be known without running it",
    "items": "declare them with `jobs`, or as `job` in a manifest",
    "plugins": "list them in a `plugin_list`",
    "jenkins.remotingsecurity": _GONE,
    "jenkins.nodename": "it cannot be changed",
    "security.remotingcli": _GONE,
    "security.downloadsettings": _GONE,
}
_MAY_MAKE = {
    "groovy": (*FAMILIES, "plugin"),
    "items": ("job", "view", "credentials"),
    "plugins": ("plugin",),
    "jenkins": IN_JENKINS,
    "credentials": ("credentials",),
}
"""The families that each root key may declare, besides settings."""
_OWN_FIELDS = {
    name.lower(): name for name in ("log", "updateCenter", "labelAtoms", "nodeMonitors", "proxy")
}
"""Those of `jenkins` that have no getter, by which to find their spelling."""
_JGIT = {"jgit": "JGitTool", "jgitapache": "JGitApacheTool"}


class Translation:
    def __init__(self, root: Section) -> None:
        self.entries: list[Map] = []
        self.replaced: dict[str, list[str] | None] = {}
        """The names in each list that the plugin replaces whole; None if not all are known."""
        self.jobs: Section | None = None
        self._problems: list[Problem] = []
        self._settings: set[str] = set()
        for part in self._compared(root, ""):
            self._take(part)
        if self._problems:
            raise InputError(self._problems)
        # As in the plugin, since other settings check theirs against the root URL.
        self.entries.sort(key=lambda entry: entry.get("setting", "").lower() != "location")

    def _compared(self, section: Section, prefix: str) -> Iterator[Section]:
        for part in section.parts():
            if why := _NOT_COMPARED.get(key := f"{prefix}{part.key}".lower()):
                part.skip(why, *_MAY_MAKE.get(key, ()) if part.value != [] else ())
            else:
                yield part

    def _take(self, root: Section) -> None:
        key = root.key.lower()
        if key == "jobs":
            self.jobs = root
        elif key == "configuration-as-code":
            pass  # It tells the plugin how strict to be, and sets nothing.
        elif root.value is None:
            root.note_unknown("setting", *_MAY_MAKE.get(key, ()))
        elif not isinstance(root.value, Map) and root.value != []:
            self._problems += root.error("expected a mapping").problems
        else:
            own: dict[str, Section] = {}
            for part in self._compared(root, f"{key}."):
                try:
                    self.entries += self._of(root, part, own)
                except InputError as error:
                    self._problems += error.problems
            if own:
                values = placed({name: part.value for name, part in own.items()}, root.location)
                values.lines = {name: part.location for name, part in own.items()}
                self.entries.append(root.entry("setting", "jenkins", values=values, as_casc=True))

    def _of(self, root: Section, part: Section, own: dict[str, Section]) -> list[Map]:
        """`own` collects the plain fields of `jenkins`."""
        match root.key.lower(), part.key.lower():
            case "jenkins", "securityrealm":
                return list(security.realm(part))
            case "jenkins", "authorizationstrategy":
                return list(security.strategy(part))
            case "jenkins", "numexecutors" | "slaveagentport" as key:
                kind = "num_executors" if key == "numexecutors" else "agent_port"
                return [] if part.value in (None, []) else [part.entry(kind, part.text or "")]
            case "jenkins", "clouds" | "nodes" | "views" as key:
                return self._named(part, key.removesuffix("s"))
            case "jenkins", key:
                if key == "updatecenter" and not part.is_known:
                    part.note_unknown("setting")
                own[_OWN_FIELDS.get(key, part.key)] = part
                return []
            case "credentials", "system":
                found = list(system_credentials(part))
                self.replaced["credentials"] = _ids(part)
                return found
            case "credentials", _:
                part.skip("only the system store is supported", "credentials")
                return []
            case "security", "scriptapproval" if not part.is_known:
                part.note_unknown("setting")
        return self._setting(root.key, part)

    def _named(self, section: Section, type_name: str) -> list[Map]:
        found, whole = [], True
        for choice in map(Section.choice, section.items()):
            keys = ("name", "cloudName", "nodeName")
            if type_name == "cloud" and choice.value is not None and not any(map(choice.get, keys)):
                choice.skip("it has no name", type_name)
            elif (name := choice.needed(*keys)) is None:
                choice.note_unknown(type_name)
            else:
                arguments = {"kind": choice.key, "arguments": choice.less(*keys), "as_casc": True}
                found.append(choice.entry(type_name, name, **arguments))
                continue
            whole = False
        self.replaced[type_name] = [each[type_name] for each in found] if whole else None
        return found

    def _setting(self, section: str, part: Section) -> list[Map]:
        if not isinstance(part.value, Map | None) and part.value != []:
            part.skip("it is not a setting with fields of its own")
            return []
        values = part.mapping
        if part.key.lower() == "git" and (tools := part.get("installations")):
            values = placed(
                {**values, tools.key: list(map(_git_tool, tools.items()))}, part.location
            )
        # The same name in two sections would be one reference.
        name = part.key if part.key not in self._settings else f"{section}.{part.key}"
        qualifier = {"section": section} if name == part.key else {}
        entry = part.entry("setting", name, values=values, **qualifier, as_casc=True)
        self._settings.add(name)
        return [entry] if values else []


def _git_tool(tool: Section) -> Any:
    """Two names stand for classes of their own."""
    if kind := _JGIT.get(tool.text_of("name", "") or ""):
        return {"$class": f"org.jenkinsci.plugins.gitclient.{kind}", **tool.less("name", "home")}
    return tool.value


def _ids(system: Section) -> list[str] | None:
    groups = system.items_of("domainCredentials")
    choices = (item.choice() for group in groups for item in group.items_of("credentials"))
    ids = [choice.text_of("id", "") for choice in choices]
    return list(filter(None, ids)) if all(ids) and system.get("domainCredentials") else None
