"""`securityRealm` and `authorizationStrategy`, as users, a realm and a strategy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jenkins_cm.manifest.yaml_reader import Map
from jenkins_cm.resources.security import known
from jenkins_cm.sources.casc.section import Section

HOLDERS = {"user": "users", "group": "groups", "either": "either", "userorgroup": "either"}
_USERS_OWN = ("apitoken", "myview", "myviews", "lastgrantedauthorities", "favorite", "userseed")
"""Properties that hold what a user has made. To build one anew would lose that."""


def realm(section: Section) -> Iterator[Map]:
    if (choice := section.choice()).value is None:
        section.note_unknown("user")
        return
    arguments = choice.mapping
    if known.look_up("realm", choice.key).class_name == known.LOCAL_REALM:
        yield from filter(None, map(_user, choice.items_of("users")))
        arguments = choice.less("users")
    yield section.entry("security_realm", choice.key, arguments=arguments, as_casc=True)


def _user(user: Section) -> Map | None:
    user.only("id", "name", "description", "password", "properties")
    if (name := user.needed("id")) is None:
        user.note_unknown("user")
        return None
    attributes: dict[str, Any] = {
        "full_name": user.text_of("name", ""),
        "description": user.text_of("description", ""),
    }
    password = user.text_of("password", "")
    if password is None or password.strip():
        attributes["password"] = password
    for choice in map(Section.choice, user.items_of("properties")):
        if choice.value is None:
            continue
        if choice.key.lower() in _USERS_OWN:
            choice.skip("it would reset what the user has set up")
        elif choice.key.lower() == "mailer":
            attributes["email"] = choice.only("emailAddress").text_of("emailAddress", "")
        else:
            attributes.setdefault("properties", {})[choice.key] = choice.mapping
    return user.entry("user", name, **attributes, as_casc=True)


def strategy(section: Section) -> Iterator[Map]:
    if (choice := section.choice()).value is None:
        return
    class_name = known.look_up("authorization", choice.key).class_name
    attributes: dict[str, Any] = {"arguments": choice.mapping}
    if class_name in (known.MATRIX, known.PROJECT_MATRIX, known.ROLES):
        if not choice.is_known:
            return  # Less than all of it would take the rest away.
        attributes = {"roles": _roles(choice)} if class_name == known.ROLES else _matrix(choice)
    yield section.entry("authorization_strategy", choice.key, **attributes, as_casc=True)


def _texts(section: Section, key: str) -> list[str]:
    return [item.text or "" for item in section.items_of(key)]


def _holder(entry: Section) -> tuple[str, Section]:
    choice = entry.choice()
    if choice.key.lower() not in HOLDERS:
        raise choice.error("expected user or group")
    return HOLDERS[choice.key.lower()], choice


def _matrix(matrix: Section) -> dict[str, Any]:
    matrix.only("entries", "permissions", "grantedPermissions")
    grants: dict[str, dict[str, list[str]]] = {"users": {}, "groups": {}, "either": {}}
    for kind, holder in map(_holder, matrix.items_of("entries")):
        name = holder.only("name", "permissions").needed("name") or ""
        grants[kind].setdefault(name, []).extend(_texts(holder, "permissions"))
    for line in matrix.items_of("permissions") + matrix.items_of("grantedPermissions"):
        kind, name, permission = grant_in(line.text or "")
        if not name:
            raise line.error("expected a permission and its holder, as in Overall/Read:jane")
        grants[kind].setdefault(name, []).append(permission)
    return {"grants": grants}


def grant_in(line: str) -> tuple[str, str, str]:
    """The kind of holder, its name and the permission of a line such as USER:Job/Read:jane."""
    first, _, rest = line.partition(":")
    typed = first in ("USER", "GROUP", "EITHER")
    permission, _, name = rest.partition(":") if typed else (first, "", rest)
    return HOLDERS[first.lower()] if typed else "either", name, permission


def _roles(strategy: Section) -> dict[str, Any]:
    given = strategy.only("roles", "permissionTemplates").get("roles")
    if given is None:
        raise strategy.error("needs 'roles'")
    kinds = ("global", "items", "agents")
    roles: dict[str, Any] = {
        kind: {role.needed("name"): _role(role, kind) for role in given.only(*kinds).items_of(kind)}
        for kind in kinds
    }
    described = (role.get("description") for kind in kinds for role in given.items_of(kind))
    if first := next(filter(None, described), None):
        first.skip("Jenkins does not save the description of a role")
    roles["templates"] = {
        each.needed("name"): _texts(each.only("name", "permissions"), "permissions")
        for each in strategy.items_of("permissionTemplates")
    }
    return roles


def _role(role: Section, kind: str) -> dict[str, Any]:
    keys = ("name", "description", "pattern", "permissions", "templateName")
    role.only(*keys, "entries", "assignments")
    result: dict[str, Any] = {
        "permissions": _texts(role, "permissions"),
        "pattern": ".*" if kind == "global" else role.text_of("pattern", ".*"),
        "template": role.text_of("templateName", "") or None,
        "either": _texts(role, "assignments"),
    }
    for holders, holder in map(_holder, role.items_of("entries")):
        result.setdefault(holders, []).append(holder.text)
    return {key: value for key, value in result.items() if value is not None}
