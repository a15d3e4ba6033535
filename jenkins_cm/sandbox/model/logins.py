"""Ready-made security set-ups, for tests that need a login and not the steps to one."""

from __future__ import annotations

from collections.abc import Iterable

from jenkins_cm.errors import suggestion
from jenkins_cm.sandbox.home import SandboxError
from jenkins_cm.sandbox.model.authorization import LOGGED_IN, MATRIX, PROJECT_MATRIX, UNSECURED
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.permissions import ADMINISTER, IDS, switch_on
from jenkins_cm.sandbox.model.realms import LOCAL, NO_REALM, realm_class
from jenkins_cm.sandbox.model.users import User
from jenkins_cm.sandbox.xstream.markup import Node


def _add_account(jenkins: Jenkins, username: str, password: str) -> str:
    user = jenkins.users.get(username) or User(username, username)
    user.set_password(password)
    token = user.add_token("sandbox")
    jenkins.users.save(user)
    if realm_class(jenkins) != LOCAL:
        realm = Node("securityRealm", None, {"class": LOCAL}, [Node("disableSignup", "true")])
        jenkins.configure(realm)
    return token


def secure(jenkins: Jenkins, username: str, password: str) -> str:
    token = _add_account(jenkins, username, password)
    private = Node("denyAnonymousReadAccess", "true")
    jenkins.configure(Node("authorizationStrategy", None, {"class": LOGGED_IN}, [private]))
    return token


def add_limited(jenkins: Jenkins, username: str, password: str, permissions: Iterable[str]) -> str:
    """Only a matrix can limit a login. On the way to one, the other accounts get Administer."""
    grants = [(username, permission) for permission in permissions]
    for _, permission in grants:
        if permission not in IDS:
            raise SandboxError(
                f"there is no permission '{permission}'{suggestion(permission, IDS)}"
            )
    switch_on(jenkins.home, (permission for _, permission in grants))
    strategy = jenkins.config.child("authorizationStrategy").copy()
    if strategy.attributes["class"] not in (MATRIX, PROJECT_MATRIX):
        strategy = Node("authorizationStrategy", attributes={"class": MATRIX})
        grants += [(user.id, ADMINISTER) for user in jenkins.users.all() if user.id != username]
    strategy.children += [Node("permission", f"USER:{IDS[name]}:{id}") for id, name in grants]
    token = _add_account(jenkins, username, password)
    jenkins.configure(strategy)
    return token


def unsecure(jenkins: Jenkins) -> None:
    jenkins.configure(
        Node("securityRealm", attributes={"class": NO_REALM}),
        Node("authorizationStrategy", attributes={"class": UNSECURED}),
    )


def matters(jenkins: Jenkins, username: str) -> bool:
    strategy = jenkins.config.child("authorizationStrategy").attributes["class"]
    return strategy != UNSECURED or jenkins.users.get(username) is not None
