"""Realms that send people to another site to log in, which no trial of ours can follow."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.security import as_xml, known
from jenkins_cm.resources.turn import Turn

_TITLES = {known.SAML: "SAML", known.OIDC: "OpenID Connect", known.GITHUB: "GitHub"}
_OIDC_SESSION = "org.jenkinsci.plugins.oic.OicCredentials"
_TOKEN_ACCESS = "allowTokenAccessWithoutOicSession"


def warn_unproven(turn: Turn, realm_class: str) -> None:
    """For any change to the realm or the strategy that leaves this realm in force."""
    if title := _TITLES.get(realm_class):
        doubt = f"{title} login accepts any stored API token, so the login test proves nothing"
    elif not realm_class.startswith(("hudson.security.", known.ACTIVE_DIRECTORY)):
        doubt = "this realm may accept any stored API token, so the login test may prove nothing"
    else:
        return
    turn.warn(
        f"{doubt} about people's logins; log in with a browser afterwards, and keep this run's "
        "token to undo the change"
    )


def check_login(turn: Turn, new: Mapping[str, Any]) -> None:
    """Refuse a realm that is certain to shut the run out, and that the trial might let pass."""
    connection = turn.jenkins.connection
    if not connection.has_login:
        return
    if new["class"] == known.SAML and connection.uses_password:
        raise ResourceError(
            f"refused: SAML login takes no password, so '{connection.username}' could not log in; "
            "declare one of that user's api_tokens, and log in with it"
        )
    if new["class"] != known.OIDC or connection.uses_password or not _needs_session(new):
        return
    advice = f"set {_TOKEN_ACCESS} to true"
    live = turn.jenkins.bridge.call("read", target="realm", describe=True)
    was_so = live["class"] == known.OIDC and _needs_session(live)
    if not was_so and _session_ends(turn, connection.username or ""):
        raise ResourceError(
            f"refused: '{connection.username}' has an OpenID Connect session that cannot be "
            f"renewed, and its API tokens would end with that; {advice}"
        )
    turn.warn(
        f"once '{connection.username}' has logged in with a browser, its API tokens work only "
        f"while that session lasts; {advice}"
    )


def _needs_session(realm: Mapping[str, Any]) -> bool:
    switches = (_TOKEN_ACCESS, "tokenExpirationCheckDisabled")
    return not any(realm["arguments"].get(name) for name in switches)


def _session_ends(turn: Turn, user_id: str) -> bool:
    """The realm checks this in a servlet filter, which the trial does not pass through."""
    bridge = turn.jenkins.bridge
    user = bridge.call("user", id=user_id, properties=[_OIDC_SESSION])
    if not (user and (session := user["properties"][_OIDC_SESSION])):
        return False
    root = as_xml.live(session["$xml"])
    renewable = root.findtext("refreshToken") not in (None, "", bridge.digest(""))
    return bool(root.findtext("expiresAtMillis")) and not renewable
