"""A matrix or roles in JCasC's spelling again, in whichever of its forms the file has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from jenkins_cm.resources.values.pulling import Entry, as_listed
from jenkins_cm.sources.casc.security import HOLDERS, grant_in

_Grant = tuple[str, str, str]
"""The kind of holder, its name, and a permission."""
_WORDS = {"users": "user", "groups": "group", "either": "userOrGroup"}
_LINES = ("permissions", "grantedPermissions")


def at(data: Any, *path: str) -> Any:
    """JCasC ignores the letter case of keys."""
    for key in path:
        found = data.items() if isinstance(data, dict) else ()
        data = next((value for name, value in found if name.lower() == key.lower()), None)
    return data


def put(data: Entry, key: str, value: Any) -> Entry:
    return {**data, next((name for name in data if name.lower() == key.lower()), key): value}


def _edit(data: Entry, key: str, change: Callable[[list[Any]], list[Any]]) -> Entry:
    """A list that is left out stays so while it is empty."""
    items = as_listed(at(data, key) or [], change)
    return put(data, key, items) if items or at(data, key) else data


def matrix(written: Any, old: Entry, new: Entry) -> Entry:
    before, now = list(_grants(old)), list(_grants(new))
    gone, added = set(before) - set(now), [grant for grant in now if grant not in before]
    result = dict(written or {})
    for key in _LINES:
        result = _edit(result, key, lambda lines: [x for x in lines if grant_in(x) not in gone])
    if not at(result, "entries") and (key := next((k for k in _LINES if at(result, k)), "")):
        lines = [f"{kind.removesuffix('s').upper()}:{what}:{name}" for kind, name, what in added]
        return _edit(result, key, lambda items: items + lines)

    def change(entries: list[Any]) -> list[Any]:
        holders = [next(iter(entry.items())) for entry in entries]
        names = [(HOLDERS[word.lower()], at(holder, "name")) for word, holder in holders]
        for kind, name in dict.fromkeys(grant[:2] for grant in added if grant[:2] not in names):
            holders.append((_WORDS[kind], {"name": name}))
            names.append((kind, name))
        kept = []
        for place, ((word, holder), who) in enumerate(zip(holders, names, strict=True)):
            more = [one[2] for one in added if one[:2] == who and names.index(who) == place]
            changed = _edit(
                holder, "permissions", _with(more, {g[2] for g in gone if g[:2] == who})
            )
            kept += [{word: changed}] if at(changed, "permissions") or changed == holder else []
        return kept

    return _edit(result, "entries", change)


def _grants(grants: Entry) -> Iterator[_Grant]:
    for kind, holders in grants.items():
        yield from ((kind, name, one) for name, granted in holders.items() for one in granted)


def _with(more: list[Any], gone: set[str]) -> Callable[[list[Any]], list[Any]]:
    return lambda items: [item for item in items if item not in gone] + more


def roles(written: Any, old: Entry, new: Entry) -> Entry:
    result = dict(written or {})
    kinds = dict(at(result, "roles") or {})
    for kind in ("global", "items", "agents"):
        kinds = _edit(kinds, kind, _named(old.get(kind, {}), new.get(kind, {}), _role))
    templates = _named(old.get("templates", {}), new.get("templates", {}), _template)
    return _edit(put(result, "roles", kinds), "permissionTemplates", templates)


def _named(
    old: Entry, new: Entry, each: Callable[[Entry, Any, Any], Entry]
) -> Callable[[list[Any]], list[Any]]:
    def change(items: list[Any]) -> list[Any]:
        written = {at(item, "name"): item for item in items}
        return [each(written.get(name, {"name": name}), old.get(name), new[name]) for name in new]

    return change


def _template(written: Entry, old: list[str] | None, new: list[str]) -> Entry:
    return written if old == new else put(written, "permissions", new)


def _role(written: Entry, old: Entry | None, new: Entry) -> Entry:
    old = old or {}
    for name, key in (("pattern",) * 2, ("template", "templateName"), ("permissions",) * 2):
        if new.get(name) != old.get(name):
            written = put(written, key, new.get(name, ""))
    before, now = ([(k, name) for k in _WORDS for name in role.get(k, ())] for role in (old, new))
    gone, added = set(before) - set(now), [holder for holder in now if holder not in before]

    def holder(entry: Entry) -> tuple[str, str]:
        word, name = next(iter(entry.items()))
        return HOLDERS[word.lower()], name

    either = [name for kind, name in added if kind == "either"]
    more = [{_WORDS[kind]: name} for kind, name in added if kind != "either"]
    written = _edit(written, "assignments", _with(either, {n for k, n in gone if k == "either"}))
    return _edit(
        written, "entries", lambda items: [x for x in items if holder(x) not in gone] + more
    )
