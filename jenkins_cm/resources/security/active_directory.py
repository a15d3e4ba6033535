"""Active Directory's arguments.

Its old constructors take a site and a bind account, and keep them only until the next restart.
They last only inside `domains`, so that is where they are put.
"""

from __future__ import annotations

from typing import Any

_FLAT = ("domain", "site", "bindName", "bindPassword", "server")
_POSITIONS = (*_FLAT, "groupLookupStrategy", "removeIrrelevantGroups", "cache")


def by_name(arguments: Any) -> Any:
    """Arguments for the data-bound constructor, from those by position or by the flat names."""
    if isinstance(arguments, list) and arguments:
        if not len(_FLAT) <= len(arguments) <= len(_POSITIONS):
            raise ValueError(
                f"Active Directory takes five arguments by position ({', '.join(_FLAT)}), "
                f"not {len(arguments)}; give others by name"
            )
        arguments = dict(zip(_POSITIONS, arguments, strict=False))
    if not isinstance(arguments, dict):
        return arguments
    rest = {name: value for name, value in arguments.items() if name not in _FLAT}
    flat = {name: arguments[name] for name in _FLAT if arguments.get(name) is not None}
    if flat:
        if "domains" in rest or not isinstance(flat.get("domain"), str) or not flat["domain"]:
            raise ValueError(
                f"give either 'domain' with any of {', '.join(_FLAT[1:])}, or all inside 'domains'"
            )
        names = flat.pop("domain").split(",")
        if "server" in flat:
            flat["servers"] = flat.pop("server")
        rest["domains"] = [{"name": name.strip(), **flat} for name in names]
    # Where this is false, the constructor throws the domains away.
    return {"customDomain": True, **rest} if rest.get("domains") else rest
