"""The `authorization_strategy` type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from lxml import etree
from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import serialise
from jenkins_cm.controller import Call
from jenkins_cm.resources.base import Drift
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.fields import Mark
from jenkins_cm.resources.providers.describable.resource import Comparison
from jenkins_cm.resources.security import as_xml, grants, lockout, sign_on
from jenkins_cm.resources.security.choice import Progress, Read, SecurityChoice
from jenkins_cm.resources.security.grants import PERMISSIONS, Grants, Permissions, Roles
from jenkins_cm.resources.security.known import (
    MATRIX,
    NO_REALM,
    PROJECT_MATRIX,
    ROLES,
    UNSECURED,
    look_up,
)
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.values.pulling import Entry, Laying


class AuthorizationStrategy(SecurityChoice):
    """The authorization strategy, which decides who may do what.

    Permissions are named as in the web UI, such as `Job/Build`. `grants` replaces the complete
    matrix, and each kind of role under `roles` replaces all roles of that kind. Order does not
    matter.

    jenkins-cm tests the change on the controller first. It keeps the change only if its own login
    still has Overall/Administer.
    """

    slot = "authorization"
    ways = (*SecurityChoice.ways, "grants", "roles")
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
    grants: Annotated[Grants, Mark.PLAIN] | None = Field(
        None, description="The permission matrix, for `globalMatrix` and `projectMatrix`."
    )
    roles: Annotated[Roles, Mark.PLAIN] | None = Field(
        None, description="The roles, for `roleBased`. Each role is listed under its name."
    )

    @model_validator(mode="after")
    def _fitting_class(self) -> Self:
        class_name = self.lookup(self.name).class_name
        if self.grants is not None and class_name not in (MATRIX, PROJECT_MATRIX):
            raise ValueError("'grants' is for globalMatrix and projectMatrix")
        if self.roles is not None and class_name != ROLES:
            raise ValueError("'roles' is for roleBased")
        return self

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        # Opening up is the reverse of securing: with no realm, only "unsecured" lets anyone in.
        if cls.lookup(declared.name).class_name == UNSECURED:
            return [Link("before", "security_realm")]
        return [Link("after", "user"), Link("needs", "security_realm")]

    @classmethod
    def sets_up_login(cls, name: Any, username: str) -> bool:
        return True

    @classmethod
    def entry(cls, source: Export, name: str, live: Read) -> dict[str, Any]:
        facts = grants.facts_of(source.jenkins, live)
        if facts and (
            attributes := (grants.nested if source.as_casc else grants.as_attributes)(facts)
        ):
            return {"authorization_strategy": name, **attributes}
        return super().entry(source, name, live)

    def with_live(
        self, turn: Turn, source: Export, entry: Entry, found: Comparison
    ) -> Entry | None:
        live = grants.facts_of(turn.jenkins, self.live(turn))
        if live is None or any(getattr(self, way) is not None for way in SecurityChoice.ways):
            return super().with_live(turn, source, entry, found)
        was, now = (
            grants.nested(grants.facts_of(turn.jenkins, found.built) or {}),
            grants.nested(live),
        )
        for attribute in entry.keys() & {"grants", "roles"}:
            for side in (was, now):  # A kind that is declared stays so when it is empty.
                side[attribute] = {kind: {} for kind in entry[attribute] or ()} | side.get(
                    attribute, {}
                )
        return dict(Laying(whole=source.whole).laid_in(entry, was, now))

    def live(self, turn: Turn, *also: Call) -> Read:
        return super().live(turn, PERMISSIONS, *also)

    def comparison(self, turn: Turn) -> Comparison:
        if self.grants is None and self.roles is None:
            return super().comparison(turn)
        live, class_name = self.live(turn), self.lookup(self.name).class_name
        listed = turn.jenkins.bridge.ask(PERMISSIONS)
        permissions = Permissions(listed, turn.warn if self.as_casc else None)
        if self.grants is not None:
            root = self.grants.element(turn.jenkins, class_name, permissions)
        else:
            assert self.roles is not None
            root = as_xml.live(live["xml"]) if live["class"] == ROLES else etree.Element(ROLES)
            self.roles.put_into(root, permissions)
        built: Read = {"class": class_name, "symbol": None, "xml": serialise(root)}
        changes = self.class_change(live, built) + (self.structure(turn, live, built) or [])
        wanted = {"$xml": built["xml"]}
        if changes:
            # Only Java can tell whether a role's pattern is one of its regular expressions.
            built["plugins"] = turn.jenkins.bridge.ask(self.home().building(wanted))["plugins"]
        return Comparison(changes, wanted, built, live["digest"])

    def structure(self, turn: Turn, live: Read, built: Read) -> list[Change] | None:
        new = grants.facts_of(turn.jenkins, built)
        if new is None:
            return None
        old = grants.facts_of(turn.jenkins, live) or {}
        return [
            Change("/".join(path), old.get(path), new.get(path))
            for path in {**new, **old}
            if old.get(path) != new.get(path)
        ]

    def inspect(self, turn: Turn) -> Drift | None:
        comparison, realm = self.read(turn), _coming_realm(turn)
        on_trial = turn.shared(Progress, Progress).refused_alone is not None
        if realm and not on_trial and (comparison.changes or not realm.in_force):
            lockout.check_administer(turn, realm, comparison.built)
        if facts := grants.facts_of(turn.jenkins, comparison.built):
            for name in Permissions(turn.jenkins.bridge.ask(PERMISSIONS)).switched_off(facts):
                turn.warn(
                    f"{name} is switched off on this controller, so it grants nothing; switch it "
                    "on with its system property, or the plugin extended-read-permission"
                )
        if not comparison.changes:
            self.warn_of_next_start(turn)
        return self.drift(turn, comparison)

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if (realm := _coming_realm(turn)) and realm.in_force:
            sign_on.warn_unproven(turn, realm.class_name)
        self.check_next_start(turn, drift.live)

    def update(self, turn: Turn, live: Comparison, changes: Sequence[Change]) -> None:
        progress = turn.shared(Progress, Progress)
        if progress.refused_alone is None:
            self.switch(turn, authorization=live)
            return
        realm = progress.refused_alone
        progress.unreachable = self.switch(turn, realm=realm, authorization=live)
        progress.switched_together = True

    def advice(self, turn: Turn, reason: str) -> str:
        connection = turn.jenkins.connection
        if not connection.has_login:
            return lockout.NEEDS_LOGIN
        if turn.jenkins.require_administer("managing the authorization").realm == NO_REALM:
            return "without a security realm everyone is anonymous, so declare a security_realm too"
        if reason == "login":
            return "check that the realm is reachable, or log in with an API token"
        return lockout.grant_to(connection.username)


def _coming_realm(turn: Turn) -> lockout.Realm | None:
    """None if it is not known whether the run changes the realm."""
    declared = turn.declared("security_realm")
    if not declared or turn.shared(Progress, Progress).realm_in_force:
        live = turn.jenkins.require_administer("managing the authorization").realm
        return lockout.Realm(live, in_force=True)
    if not turn.will_apply(declared[0]):
        return None
    return lockout.Realm(look_up("realm", declared[0].name).class_name, in_force=False)
