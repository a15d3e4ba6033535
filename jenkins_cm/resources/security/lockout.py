"""Lock-outs that can be known without switching anything, so that a plan shows them.

Only what is certain is refused here. The trial on the controller decides the rest.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jenkins_cm.errors import NotReady, ResourceError
from jenkins_cm.letter_case import user_key
from jenkins_cm.resources.base import ANYTHING
from jenkins_cm.resources.security import grants, ids, own_login
from jenkins_cm.resources.security.known import LOCAL_REALM, LOGGED_IN, NO_REALM
from jenkins_cm.resources.turn import Turn

NEEDS_LOGIN = "give the controller the username and token of a declared user"


@dataclass(frozen=True, slots=True)
class Realm:
    """The realm that the run leaves behind."""

    class_name: str
    in_force: bool
    """It is live as declared, so the login's name and groups are those that Jenkins gives now."""


def check_account(turn: Turn) -> None:
    """For the local realm: the login must fit an account, as the declared users will leave it."""
    connection = turn.jenkins.connection
    if not connection.has_login:
        return
    name, admitted = connection.username or "", turn.planned(own_login.ADMITTED)
    if own_login.would_admit(turn.jenkins) if admitted is None else admitted:
        return
    # A script that a plan does not run may make the account.
    raise NotReady(
        f"refused: '{name}' could not log in to the local realm; {declare_user(name)}",
        needs=[ANYTHING],
    )


def check_administer(turn: Turn, realm: Realm, strategy: dict[str, Any]) -> None:
    """`strategy` is the one that the run leaves behind, as the bridge reads or builds it."""
    holders = (
        grants.Holders(groups=frozenset({"authenticated"}))
        if strategy["class"] == LOGGED_IN
        else grants.administrators(grants.facts_of(turn.jenkins, strategy))
    )
    if holders is None or "anonymous" in map(user_key, holders.users):
        return
    connection = turn.jenkins.connection
    if realm.class_name == NO_REALM:
        raise ResourceError(
            "refused: without a security realm everyone is anonymous, and anonymous would lack "
            "Overall/Administer; declare another security_realm, or `authorization_strategy: "
            "unsecured`"
        )
    if not connection.has_login:
        raise ResourceError(f"refused: anonymous would lack Overall/Administer; {NEEDS_LOGIN}")
    name = connection.username or ""
    users, groups = {name}, {"authenticated"}
    overview = turn.jenkins.require_administer("managing security")
    if realm.class_name == overview.realm:
        users.add(overview.user)
        groups.update(overview.groups)

    def among(own: set[str], named: frozenset[str], kind: ids.Kind) -> bool:
        pairs = ((a, b) for a in own for b in named if user_key(a) == user_key(b))
        # Only the trial can tell whether a realm that is yet to come ignores letter case.
        return any(not realm.in_force or ids.same(turn.jenkins, *pair, kind) for pair in pairs)

    if among(users, holders.users, "users") or among(
        groups, holders.groups | holders.roles, "groups"
    ):
        return
    if realm.in_force or realm.class_name == LOCAL_REALM or not (holders.users or holders.groups):
        raise ResourceError(f"refused: '{name}' would lack Overall/Administer; {grant_to(name)}")
    turn.warn(
        f"'{name}' keeps Overall/Administer only if the new realm gives it one of these user or "
        f"group names: {', '.join(sorted(holders.users | holders.groups))}; the change is refused "
        "otherwise"
    )


def declare_user(name: str | None) -> str:
    return f"declare the user '{name}' with a password, and with the run's token or password"


def grant_to(name: str | None) -> str:
    return f"grant Overall/Administer to '{name}' or to one of its groups"
