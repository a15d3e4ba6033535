"""The accounts of a controller, and which of them and of their tokens nobody declared."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from jenkins_cm.controller import Call, Controller
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.security import grants, ids
from jenkins_cm.resources.security.known import NO_REALM

Record = dict[str, Any]
"""An answer of the bridge's `user` verb."""


def records(jenkins: Controller, **asked: Any) -> Iterator[Record]:
    """Every user's. `asked` holds arguments of the bridge's `user`."""
    jenkins.require_administer("listing users")
    names = sorted(one["name"] for one in jenkins.bridge.call("list", kind="users"))
    answers = jenkins.bridge.batch([Call("user", id=one, **asked) for one in names])
    return filter(None, (answer.value() for answer in answers))


def accounts(jenkins: Controller, **asked: Any) -> list[Record]:
    """Users with a password or token. Jenkins also records commit authors and directory users."""
    return [
        one for one in records(jenkins, **asked) if one["password_digest"] or one["token_names"]
    ]


def personal_credentials(jenkins: Controller) -> Iterator[tuple[str, str]]:
    """The user's id and the credential's id, for each."""
    for user in records(jenkins, personal=True):
        yield from ((user["id"], name) for name in user["credential_ids"])


def undeclared_tokens(user: Record, entries: Iterable[Declared], own: Collection[str]) -> list[str]:
    """`entries` are those of this user, and `own` the tokens that the run logs in with."""
    named = set(own)
    for entry in entries:
        given = [entry.values.get(key) or () for key in ("api_tokens", "revoked_api_tokens")]
        if entry.absent or not all(isinstance(each, Collection) for each in given):
            return []  # They go with the user, or their names are not known here.
        named.update(name for each in given for name in each if isinstance(name, str))
    return [name for name in dict.fromkeys(user["token_names"]) if name not in named]


def last_administrators(jenkins: Controller, live: list[str], going: Collection[str]) -> set[str]:
    """The users in `going` who must stay. None must if the run is logged in: its user stays."""
    overview = jenkins.require_administer("pruning users")
    if jenkins.connection.has_login and overview.realm != NO_REALM:
        return set()
    strategy = jenkins.bridge.call("read", target="authorization")
    holders = grants.administrators(grants.facts_of(jenkins, strategy))
    if holders and "authenticated" not in holders.groups:
        live = [name for name in live if any(ids.same(jenkins, name, one) for one in holders.users)]
    return set(live) if set(live) <= set(going) else set()
