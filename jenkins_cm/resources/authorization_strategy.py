"""The `authorization_strategy` type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from lxml import etree
from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import serialise
from jenkins_cm.controller import Call, Controller
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.security import documents, exporting, grants
from jenkins_cm.resources.security.choice import Choice, Comparison, Known, Read
from jenkins_cm.resources.security.grants import Facts, Grants, Permissions, Roles
from jenkins_cm.resources.security.own_login import NO_REALM
from jenkins_cm.resources.turn import Export, Turn

_UNSECURED = "hudson.security.AuthorizationStrategy$Unsecured"
_MATRIX = "hudson.security.GlobalMatrixAuthorizationStrategy"
_PROJECT_MATRIX = "hudson.security.ProjectMatrixAuthorizationStrategy"
_ROLES = "com.michelin.cio.hudson.plugins.rolestrategy.RoleBasedAuthorizationStrategy"
_PERMISSIONS = Call("list", kind="permissions")


class AuthorizationStrategy(Choice):
    """Who may do what. Permissions have the names of the web UI, such as `Job/Build`.

    The change is tried on the controller first, and is not kept unless the run's own login still
    has Overall/Administer. `grants` is the whole matrix, and each kind of `roles` is whole too.
    Their order does not matter.
    """

    slot = "authorization"
    base = "hudson.security.AuthorizationStrategy"
    known: ClassVar[dict[str, Known]] = {
        "unsecured": Known(_UNSECURED),
        "loggedInUsersCanDoAnything": Known(
            "hudson.security.FullControlOnceLoggedInAuthorizationStrategy",
            defaults={"allowAnonymousRead": False},
        ),
        "globalMatrix": Known(_MATRIX, "matrix-auth"),
        "projectMatrix": Known(_PROJECT_MATRIX, "matrix-auth"),
        "roleBased": Known(_ROLES, "role-strategy"),
    }
    ways = (*Choice.ways, "grants", "roles")
    example = """\
- authorization_strategy: globalMatrix
  grants:
    users:
      admin: [Overall/Administer]
    groups:
      authenticated: [Overall/Read, Job/Read, Job/Build]
"""

    name: str = Field(
        description="`unsecured`, `loggedInUsersCanDoAnything`, `globalMatrix`, `projectMatrix`, "
        "`roleBased`, or any class or symbol."
    )
    grants: Grants | None = Field(None, description="For the two matrix strategies.")
    roles: Roles | None = Field(None, description="For `roleBased`: each role by its name.")

    @model_validator(mode="after")
    def _fitting_class(self) -> Self:
        class_name = self.lookup(self.name).class_name
        if self.grants is not None and class_name not in (_MATRIX, _PROJECT_MATRIX):
            raise ValueError("'grants' is for globalMatrix and projectMatrix")
        if self.roles is not None and class_name != _ROLES:
            raise ValueError("'roles' is for roleBased")
        return self

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        # Opening up is the reverse of securing: with no realm, only "unsecured" lets anyone in.
        if cls.lookup(declared.name).class_name == _UNSECURED:
            return [Link("before", "security_realm")]
        return [Link("after", "user"), Link("needs", "security_realm")]

    @classmethod
    def export(cls, source: Export) -> Iterable[dict[str, Any]]:
        source.jenkins.require_administer("exporting the authorization strategy")
        live = source.jenkins.bridge.ask(cls.reading())
        facts = _facts(source.jenkins, live)
        if facts and (attributes := grants.as_attributes(facts)):
            return [{"authorization_strategy": cls.short_name(live), **attributes}]
        return exporting.entries(source, "authorization_strategy", cls.short_name(live), live)

    def live(self, turn: Turn, *also: Call) -> Read:
        return super().live(turn, _PERMISSIONS, *also)

    def read(self, turn: Turn) -> Comparison:
        if self.grants is None and self.roles is None:
            return super().read(turn)
        live, class_name = self.live(turn), self.lookup(self.name).class_name
        permissions = Permissions(turn.jenkins.bridge.ask(_PERMISSIONS))
        if self.grants is not None:
            root = self.grants.element(class_name, permissions)
        else:
            assert self.roles is not None
            root = documents.live(live["xml"]) if live["class"] == _ROLES else etree.Element(_ROLES)
            self.roles.element(root, permissions)
        built = {"class": class_name, "symbol": None, "xml": serialise(root)}
        changes = self.class_change(live, built) + (self.structure(turn, live, built) or [])
        return Comparison(changes, {"$xml": built["xml"]})

    def structure(self, turn: Turn, live: Read, built: Read) -> list[Change] | None:
        new = _facts(turn.jenkins, built)
        if new is None:
            return None
        old = _facts(turn.jenkins, live) or {}
        return [
            Change("/".join(path), old.get(path), new.get(path))
            for path in {**new, **old}
            if old.get(path) != new.get(path)
        ]

    def advice(self, turn: Turn, reason: str) -> str:
        connection = turn.jenkins.connection
        if not connection.has_login:
            return "give the controller a username and token, those of a declared user"
        if turn.jenkins.require_administer("managing the authorization").realm == NO_REALM:
            return "with no realm all are anonymous, so declare a security_realm too"
        if reason == "login":
            return "check that the realm is reachable, or log in with an API token"
        return f"grant Overall/Administer to '{connection.username}' or to one of its groups"


def _facts(jenkins: Controller, read: Read) -> Facts | None:
    if read["class"] not in (_MATRIX, _PROJECT_MATRIX, _ROLES):
        return None
    parse = grants.role_facts if read["class"] == _ROLES else grants.matrix_facts
    return parse(documents.live(read["xml"]), Permissions(jenkins.bridge.ask(_PERMISSIONS)))
