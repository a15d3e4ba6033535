"""Entries in JCasC's spelling again, for `pull`. All that is the same stays the same object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.credentials.domain import GLOBAL
from jenkins_cm.resources.values.pulling import Entry, as_listed
from jenkins_cm.resources.values.shorthand import listed
from jenkins_cm.sources.casc.credentials import PATTERNS
from jenkins_cm.sources.casc.respelling_grants import at, matrix, put, roles
from jenkins_cm.sources.casc.section import Translated

_NUMBERS = {"num_executors": "numExecutors", "agent_port": "slaveAgentPort"}
_CHOICES = {"security_realm": "securityRealm", "authorization_strategy": "authorizationStrategy"}
_PORTS = {"disabled": -1, "random": 0}
_USERS = ("jenkins", "securityRealm", "local", "users")
_GROUPS = ("credentials", "system", "domainCredentials")
_LISTS = ("nodes", "clouds", "views", "users", "domainCredentials")


def respelt(old: Entry, new: Entry | None) -> tuple[Any, Any] | None:
    type_name = next(iter(old))
    if type_name == "setting" and new:
        return old["values"], new["values"]
    if not isinstance(old, Translated):
        return None
    key, written = old.section.key, old.section.value
    if type_name == "user":
        return written, new and _user(written, old, new)
    if new is None:
        return {key: written}, None
    if type_name in _NUMBERS:
        return {key: written}, {key: _PORTS.get(new[type_name], new[type_name])}
    if type_name in _CHOICES:
        return {key: written}, {key: _choice(written, old, new)}
    if old.get("domain") != new.get("domain", old.get("domain")):
        raise ResourceError("its domain differs, and other credentials may share that domain")
    return {key: written}, {new["kind"]: _arguments(written, old, new)}


def _arguments(written: Any, old: Entry, new: Entry) -> Any:
    """With those keys that the entry has as its name, or as attributes of their own."""
    before, now = old.get("arguments") or {}, new.get("arguments") or {}
    result = {k: v for k, v in (written or {}).items() if k in now or k not in before} | now
    for key, usual in (("scope", "global"), ("description", "")):
        if (value := new.get(key, usual)) != old.get(key, usual):
            result = put(result, key, value.upper() if key == "scope" else value)
    return result or written


def _choice(written: Any, old: Entry, new: Entry) -> Any:
    type_name, name = next(iter(new.items()))
    inner = next(iter(written.values())) if isinstance(written, dict) else []
    if name != old.get(type_name):
        if at(inner, "users"):
            raise ResourceError(
                "another security realm is active, and pulling it would remove the file's users"
            )
        old, inner = {}, []
    if "grants" in new:
        inner = matrix(inner, old.get("grants", {}), new["grants"])
    elif "roles" in new:
        inner = roles(inner, old.get("roles", {}), new["roles"])
    elif "config_file" in new:
        raise ResourceError("its class takes no arguments, so it can only be declared as XML")
    else:
        inner = _arguments(inner, old, new)
    return {name: inner} if inner or (isinstance(written, dict) and old) else name


def _user(written: Mapping[str, Any], old: Entry, new: Entry) -> Entry:
    result = dict(written)
    for attribute, key in (("full_name", "name"), ("description", "description")):
        if new.get(attribute, "") != old.get(attribute, ""):
            result = put(result, key, new.get(attribute, ""))
    if "password" in new and not old:
        result["password"] = new["password"]

    def properties(entry: Entry) -> Entry:
        mail = {"mailer": {"emailAddress": entry["email"]}} if "email" in entry else {}
        keys = entry.get("public_keys") if not old else None
        ssh = {"sshPublicKey": {"authorizedKeys": "\n".join(keys)}} if keys else {}
        return {**mail, **ssh, **entry.get("properties", {})}

    before, now = properties(old), properties(new)
    if before == now:
        return result

    def change(items: list[Any]) -> list[Any]:
        named = {next(iter(one)) if isinstance(one, dict) else one: one for one in items}
        for name in before.keys() - now.keys():
            named.pop(name, None)
        changed = {name: {name: one} for name, one in now.items() if one != before.get(name)}
        return list((named | changed).values())

    return put(result, "properties", as_listed(at(result, "properties") or [], change))


def with_entries(document: Entry, entries: Sequence[Entry], *, alone: bool) -> Entry | None:
    """None unless each belongs here: in a list that the plugin would put back without it."""
    for entry in entries:
        if (addition := _addition(entry)) is None:
            return None
        path, change = addition
        if path == _USERS and at(at(document, *path[:2]), "local") is None:
            return None
        if not alone and (path[-1] not in _LISTS or at(document, *path) is None):
            return None
        document = _changed(document, path, change)
    return document


def _addition(entry: Entry) -> tuple[Sequence[str], Callable[[Any], Any]] | None:
    """Where it goes, and what becomes of the value there."""
    type_name, name = next(iter(entry.items()))
    if type_name in _NUMBERS:
        return ("jenkins", _NUMBERS[type_name]), lambda _: _PORTS.get(name, name)
    if type_name in _CHOICES:
        return ("jenkins", _CHOICES[type_name]), lambda _: _choice(None, {}, entry)
    if type_name == "setting" and (name == "jenkins" or entry.get("section", "unclassified")):
        path = [name] if name == "jenkins" else [entry.get("section", "unclassified"), name]
        return path, lambda written: (written or {}) | entry["values"]
    if type_name == "user":
        return _USERS, _appending(_user({"id": name}, {}, entry))
    if type_name == "credentials" and "store" not in entry:
        common = {"id": name, "scope": entry.get("scope", "global").upper()}
        own = {entry["kind"]: _arguments(common, {}, entry)}
        return _GROUPS, lambda groups: _with_credential(groups, entry.get("domain"), own)
    if type_name in ("node", "cloud", "view") and "/" not in name:
        own = {entry.get("kind"): {"name": name, **entry.get("arguments", {})}}
        return ("jenkins", f"{type_name}s"), _appending(own)
    return None


def _appending(item: Any) -> Callable[[Any], Any]:
    return lambda written: [*listed(written or []), item]


def _changed(data: Any, path: Sequence[str], change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(data)
    data = data if isinstance(data, dict) else {}
    return put(data, path[0], _changed(at(data, path[0]), path[1:], change))


def _with_credential(written: Any, domain: Any, credential: Entry) -> list[Any]:
    groups = list(listed(written or []))
    domain = domain if isinstance(domain, dict) else {"name": domain or GLOBAL}
    names = [at(group, "domain", "name") or GLOBAL for group in groups]
    if domain["name"] not in names:
        names.append(domain["name"])
        groups.append({} if domain["name"] == GLOBAL else {"domain": _domain(domain)})
    place = names.index(domain["name"])
    groups[place] = _changed(groups[place], ["credentials"], _appending(credential))
    return groups


def _domain(domain: Entry) -> Entry:
    def joined(pairs: Iterable[tuple[str, str]]) -> Entry:
        return {key: ",".join(domain[name]) for key, name in pairs if domain.get(name)}

    kinds = {"scheme": joined([("schemes", "schemes")])}
    for kind, name in PATTERNS.items():
        kinds[kind] = joined([("includes", name), ("excludes", f"excluded_{name}")])
    if kinds["path"]:
        kinds["path"]["caseSensitive"] = bool(domain.get("case_sensitive"))
    given = [{f"{k.replace('port', 'Port')}Specification": v} for k, v in kinds.items() if v]
    own = {key: domain[key] for key in ("name", "description") if key in domain}
    return own | ({"specifications": given} if given else {})
