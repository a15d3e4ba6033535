"""Who may do what, in the matrix and role-based strategies: as declared, as XML, and as facts.

Facts are a flat mapping from a path to a text or a sorted list, so order is never a difference.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from lxml import etree
from pydantic import AfterValidator, Field, model_validator

from jenkins_cm.controller import Call, Controller
from jenkins_cm.errors import NeedsPlugin, ResourceError, suggestion
from jenkins_cm.letter_case import user_key
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.security import as_xml, ids
from jenkins_cm.resources.security.known import MATRIX, PROJECT_MATRIX, ROLES

PERMISSIONS = Call("list", kind="permissions")
Facts = dict[tuple[str, ...], Any]
# EITHER is what Jenkins makes of an old grant that does not say which it is for.
_HOLDERS = {"USER": "users", "GROUP": "groups", "EITHER": "either"}
_ADMINISTER = "Overall/Administer"
_IN_NO_ROLE = [
    f"hudson.model.Hudson.{name}"
    for name in ("RunScripts", "UploadPlugins", "ConfigureUpdateCenter")
]
_ROLE_MAPS = {"global": "globalRoles", "items": "projectRoles", "agents": "slaveRoles"}


def _plain(text: str) -> str:
    if not text or re.search(r"[\x00-\x1f\ufffe\uffff]", text):
        raise ValueError("a name or pattern may not be empty, or hold a control character")
    return text


Name = Annotated[str, AfterValidator(_plain)]


class Permissions:
    """The controller's permissions, by the names in its web UI and by their ids."""

    def __init__(
        self, listed: Sequence[Mapping[str, Any]], ignoring: Callable[[str], None] | None = None
    ) -> None:
        """`ignoring` is told of each permission that a role cannot have, in place of an error."""
        self._ignoring = ignoring
        self._names: dict[str, str] = {one["id"]: one["name"] for one in listed}
        self._off = {one["name"] for one in listed if not one["enabled"]}
        self._ids = {key.lower(): id_ for id_, name in self._names.items() for key in (id_, name)}

    def id(self, name: str) -> str:
        if name.lower() in self._ids:
            return self._ids[name.lower()]
        unknown = f"this controller has no permission '{name}'"
        for id_, shown in self._names.items():
            # People write Item/Read for Job/Read, after its id, hudson.model.Item.Read.
            if "/" in name and id_.lower().endswith("." + name.lower().replace("/", ".")):
                raise ResourceError(f"{unknown}; did you mean '{shown}'?")
        raise NeedsPlugin(
            unknown + (suggestion(name, self._names.values()) or "; is its plugin installed?")
        )

    def of_a_role(self, names: Iterable[str]) -> list[str]:
        found = set()
        for name in names:
            if self._ignoring and self._ids.get(name.lower()) in (None, *_IN_NO_ROLE):
                self._ignoring(f"no role can have the permission '{name}' here, so it is left out")
            else:
                found.add(self.id(name))
        return sorted(found)

    def names(self, granted: Iterable[str]) -> list[str]:
        return sorted({self._names.get(one, one) for one in granted})

    def switched_off(self, facts: Facts) -> list[str]:
        """The granted permissions that grant nothing, until a system property or plugin says so."""
        granting = (path for path in facts if path[0] != "roles" or path[-1] == "permissions")
        return sorted(self._off.intersection(name for path in granting for name in facts[path]))


class Grants(Attributes):
    users: dict[Name, list[str]] = Field(
        default_factory=dict, description="Each user's permissions; `anonymous` is a user."
    )
    groups: dict[Name, list[str]] = Field(
        default_factory=dict, description="Each group's permissions; `authenticated` is a group."
    )
    either: dict[Name, list[str]] = Field(
        default_factory=dict,
        description="Old-style grants, which apply to both a user and a group with that name.",
    )

    def element(
        self, jenkins: Controller, class_name: str, permissions: Permissions
    ) -> etree._Element:
        root = etree.Element(class_name)
        for prefix, attribute in _HOLDERS.items():
            kind: ids.Kind = "groups" if attribute == "groups" else "users"
            spellings: dict[tuple[str, str], list[str]] = {}
            for holder, names in getattr(self, attribute).items():
                for one in sorted(set(map(permissions.id, names))):
                    # Of one grant in two spellings, Jenkins saves whichever it comes to first.
                    earlier = spellings.setdefault((one, user_key(holder)), [])
                    if not any(ids.same(jenkins, holder, other, kind) for other in earlier):
                        earlier.append(holder)
                        etree.SubElement(root, "permission").text = f"{prefix}:{one}:{holder}"
        return root


class Role(Attributes):
    permissions: list[str] = Field(description="The role's permissions, such as `Job/Build`.")
    pattern: Name | None = Field(
        None,
        description="A regular expression that matches full names. For a global role, omit it or "
        "use `.*`.",
    )
    users: list[Name] = Field(default_factory=list, description="The users who have the role.")
    groups: list[Name] = Field(default_factory=list, description="The groups that have the role.")
    either: list[Name] = Field(
        default_factory=list,
        description="Names that have the role, whether they are a user or a group.",
    )
    template: Name | None = Field(
        None, description="The permission template that the role is based on."
    )


class Roles(Attributes):
    global_: dict[Name, Role] | None = Field(
        None, alias="global", description="Roles that apply to all of Jenkins."
    )
    items: dict[Name, Role] | None = Field(
        None, description="Roles for the jobs that match their `pattern`."
    )
    agents: dict[Name, Role] | None = Field(
        None, description="Roles for the agents that match their `pattern`."
    )
    templates: dict[Name, list[str]] | None = Field(
        None, description="The permissions of each permission template."
    )

    @model_validator(mode="after")
    def _patterns(self) -> Self:
        for kind, roles in self._declared().items():
            for name, role in roles.items():
                if kind == "global" and role.pattern not in (None, ".*"):
                    raise ValueError(f"the global role '{name}' takes no pattern other than .*")
                if kind != "global" and role.pattern is None:
                    raise ValueError(f"the {kind} role '{name}' needs a pattern")
        return self

    def _declared(self) -> dict[str, dict[str, Role]]:
        kinds = zip(_ROLE_MAPS, (self.global_, self.items, self.agents), strict=True)
        return {kind: roles for kind, roles in kinds if roles is not None}

    def put_into(self, root: etree._Element, permissions: Permissions) -> None:
        """The declared kinds of role replace those in `root`. Other kinds stay."""

        def grant(node: etree._Element, names: Iterable[str]) -> None:
            granted = etree.SubElement(node, "permissions")
            for one in permissions.of_a_role(names):
                etree.SubElement(granted, "permission").text = one

        if self.templates is not None:
            etree.strip_elements(root, "permissionTemplates")
            root.insert(0, templates := etree.Element("permissionTemplates"))
            for name, names in self.templates.items():
                grant(etree.SubElement(templates, "template", name=name), names)
        for kind, roles in self._declared().items():
            for old in root.findall(f"roleMap[@type='{_ROLE_MAPS[kind]}']"):
                root.remove(old)
            role_map = etree.SubElement(root, "roleMap", type=_ROLE_MAPS[kind])
            for name, role in roles.items():
                node = etree.SubElement(role_map, "role", name=name, pattern=role.pattern or ".*")
                if role.template:
                    node.set("templateName", role.template)
                grant(node, (self.templates or {}).get(role.template or "", role.permissions))
                holders = etree.SubElement(node, "assignedSIDs")
                for holder_kind, attribute in _HOLDERS.items():
                    for holder in dict.fromkeys(getattr(role, attribute)):
                        etree.SubElement(holders, "sid", type=holder_kind).text = holder


@dataclass(frozen=True, slots=True)
class Holders:
    """Names as the strategy spells them. Whether letter case counts is up to the realm."""

    users: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()
    """A system property of role-strategy gives a role to the group of the same name."""


def facts_of(jenkins: Controller, read: Mapping[str, Any]) -> Facts | None:
    """Of a strategy as the bridge reads it; None for a class whose XML is not understood here."""
    if read["class"] not in (MATRIX, PROJECT_MATRIX, ROLES) or "xml" not in read:
        return None
    parse = _role_facts if read["class"] == ROLES else _matrix_facts
    return parse(as_xml.live(read["xml"]), Permissions(jenkins.bridge.ask(PERMISSIONS)))


def administrators(facts: Facts | None) -> Holders | None:
    """Who has Overall/Administer, which no other permission implies. None if that is not known."""
    if facts is None:
        return None
    named: dict[str, set[str]] = {kind: set() for kind in _HOLDERS.values()}
    # Role-strategy applies a template to item roles alone. A global one has what it lists.
    roles = {
        path[2]
        for path, value in facts.items()
        if path[:2] == ("roles", "global") and path[3] == "permissions" and _ADMINISTER in value
    }
    for path, value in facts.items():
        if path[0] == "grants" and _ADMINISTER in value:
            named[path[1]].add(path[2])
        elif path[:2] == ("roles", "global") and path[2] in roles and path[3] in named:
            named[path[3]].update(value)
    users, groups = (frozenset(named[kind] | named["either"]) for kind in ("users", "groups"))
    return Holders(users, groups, frozenset(roles))


def matrix_entries(root: etree._Element) -> Iterator[tuple[str, str, str]]:
    """Each grant of a matrix: `users`, `groups` or `either`, the permission, and its holder."""
    for node in root.iterfind("permission"):
        kind, _, rest = (node.text or "").partition(":")
        if kind not in _HOLDERS:
            kind, rest = "EITHER", node.text or ""
        permission, _, holder = rest.partition(":")
        yield _HOLDERS[kind], permission, holder


def _matrix_facts(root: etree._Element, permissions: Permissions) -> Facts:
    granted: dict[tuple[str, ...], list[str]] = {}
    for kind, permission, holder in matrix_entries(root):
        granted.setdefault(("grants", kind, holder), []).append(permission)
    return {path: permissions.names(held) for path, held in sorted(granted.items())}


def _role_facts(root: etree._Element, permissions: Permissions) -> Facts:
    def granted(node: etree._Element) -> list[str]:
        return permissions.names(one.text or "" for one in node.iterfind("permissions/permission"))

    facts: Facts = {}
    for template in root.iterfind("permissionTemplates/template"):
        facts["templates", template.get("name", "")] = granted(template)
    for kind, map_type in _ROLE_MAPS.items():
        for role in root.iterfind(f"roleMap[@type='{map_type}']/role"):
            path = ("roles", kind, role.get("name", ""))
            if kind != "global":
                facts[*path, "pattern"] = role.get("pattern")
            if role.get("templateName"):
                facts[*path, "template"] = role.get("templateName")
            facts[*path, "permissions"] = granted(role)
            for sid in role.iterfind("assignedSIDs/sid"):
                key = (*path, _HOLDERS.get(sid.get("type", ""), "either"))
                facts[key] = sorted({*facts.get(key, ()), sid.text or ""})
    return facts


def as_attributes(facts: Facts) -> dict[str, Any] | None:
    """The facts as `grants` or `roles`; None if they hold what those cannot say."""
    for path in facts:
        either = path[1 if path[0] == "grants" else -1] == "either"
        if either or path[0] == "templates" or (path[0], path[-1]) == ("roles", "template"):
            return None
    return nested(facts)


def nested(facts: Facts) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for path, value in facts.items():
        node = attributes.setdefault("roles", {}) if path[0] == "templates" else attributes
        for step in path[:-1]:
            node = node.setdefault(step, {})
        node[path[-1]] = value
    return attributes
