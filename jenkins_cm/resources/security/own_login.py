"""Keeps a run from ending its own login, and that of the next run."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

from jenkins_cm.controller import Controller
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.security import ids
from jenkins_cm.resources.security.known import LOCAL_REALM, NO_REALM

HASH_PREFIX = "#jbcrypt:"
ADMITTED = "login:local"
"""In `Drift.effects`: whether the local realm would let the run's own login in."""


def is_own(jenkins: Controller, user_id: str) -> bool:
    """With no realm Jenkins ignores the login; setting one is checked when that happens."""
    overview = jenkins.require_administer("managing users")
    names = (overview.user, jenkins.connection.username or "")
    logged_in = overview.realm != NO_REALM and jenkins.connection.has_login
    return logged_in and any(ids.same(jenkins, user_id, name) for name in names)


def check_removal(jenkins: Controller, user_id: str) -> None:
    if is_own(jenkins, user_id):
        raise ResourceError(
            "refused: this run logs in as that user; remove it with another administrator's login"
        )


def check_change(
    jenkins: Controller, user_id: str, password: str | None, tokens: Mapping[str, str | None]
) -> None:
    """Raise unless the login's secret would still work. A token given as None is to be revoked."""
    if not (password or tokens) or not is_own(jenkins, user_id):
        return
    secret = jenkins.connection.token
    new_hash = password if password and password.startswith(HASH_PREFIX) else None
    found = jenkins.bridge.call(
        "user",
        id=user_id,
        tokens=[secret],
        hash=new_hash,
        passwords=[secret] if new_hash else None,
    )
    names = found["tokens"][0] if found else []
    if secret in tokens.values() or any(name not in tokens for name in names):
        return
    if names:
        raise ResourceError(
            f"refused: this run logs in with the API token '{names[0]}'; add the new value under "
            "another name, log in with that, and then revoke this one"
        )
    if password is None or jenkins.require_administer("managing users").realm != LOCAL_REALM:
        return
    if not (found and found["passwords"][0] if new_hash else password == secret):
        raise ResourceError(
            "refused: this run logs in with that user's current password, so the next run would "
            "be locked out; declare one of its api_tokens, log in with that, and then change the "
            "password"
        )


def check_tokens(jenkins: Controller, user_id: str, stored: str) -> None:
    """Raise if the run logs in with a token that this XML of the user's tokens lacks."""
    secret = jenkins.connection.token or ""
    if not is_own(jenkins, user_id) or hashlib.sha256(secret[2:].encode()).hexdigest() in stored:
        return
    if names := jenkins.bridge.call("user", id=user_id, tokens=[secret])["tokens"][0]:
        raise ResourceError(
            f"refused: this run logs in with the API token '{names[0]}', which would be removed; "
            "log in with the password, or as another administrator"
        )


def would_admit(
    jenkins: Controller, password: str | None = None, tokens: Mapping[str, str | None] | None = None
) -> bool:
    """Whether the local realm takes the run's login, once its user has this password and tokens."""
    secret, tokens = jenkins.connection.token or "", tokens or {}
    new_hash = password if password and password.startswith(HASH_PREFIX) else None
    plain = None if new_hash else password
    if secret == plain or (password and secret in tokens.values()):
        return True
    live = jenkins.bridge.call(
        "user", id=jenkins.connection.username, passwords=[secret], tokens=[secret], hash=new_hash
    )
    if live is None:
        return new_hash is not None  # Only an account can check a hash.
    if not (password or live["password_digest"]):
        return False
    if secret in tokens.values() or set(live["tokens"][0]) - tokens.keys():
        return True
    return not plain and bool(live["passwords"][0])
