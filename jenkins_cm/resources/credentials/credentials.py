"""Credentials in the system's store or in a folder's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, Self

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, get_text, parse, serialise, tidy
from jenkins_cm.controller import BridgeError, Call, Controller, routes
from jenkins_cm.errors import NotReady, ResourceError, Stale, check_all
from jenkins_cm.resources.base import Drift, Managed, Resource, Snapshot, differences
from jenkins_cm.resources.credentials import exporting
from jenkins_cm.resources.credentials.attributes import CredentialsAttributes
from jenkins_cm.resources.credentials.by_class import SHARED, AsBackedUp, ByClass, home, loading
from jenkins_cm.resources.credentials.domain import GLOBAL, Domain
from jenkins_cm.resources.credentials.domain import described as described_domain
from jenkins_cm.resources.credentials.kinds import KINDS, class_of, kind_of
from jenkins_cm.resources.credentials.store import Stored, Stores, contents_of, reading
from jenkins_cm.resources.credentials.typed import Typed
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.folders import effects, paths, spelling
from jenkins_cm.resources.folders.enclosing import inside, require_folder, saved_with
from jenkins_cm.resources.jobs.contents import CREDENTIAL_IDS, is_accounted_for
from jenkins_cm.resources.losses import Loss, other_kind
from jenkins_cm.resources.providers.describable.pulling import with_live_object
from jenkins_cm.resources.providers.needed_plugins import refuse_stopped, require_plugin
from jenkins_cm.resources.security import accounts
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, Undo, name_of
from jenkins_cm.resources.values.pulling import Entry, by_changes
from jenkins_cm.secrets import is_digest


class Credentials(CredentialsAttributes, Managed[Stored]):
    """A credential, identified by its id.

    You can declare the same id once in each `store`. Secrets are compared on the controller, so a
    secret is written only if it differs. A secret that you omit keeps its live value, but a new
    credential needs its secrets.

    docs/reference/credentials.md lists the attributes of each kind.
    """

    place = "store"
    prunable = True
    static_attributes = ("store",)
    permissions = (
        "Overall/Administer to compare secrets. Without it: Credentials/View, Create, Update, "
        "Delete and ManageDomains on the store"
    )
    example = """\
- credentials: git
  kind: username_password
  username: bot
  password: !env GIT_PASSWORD
- credentials: deploy
  store: Team
  domain: {name: production, hostnames: "*.example.org"}
  kind: ssh_key
  username: deploy
  private_key: !env DEPLOY_KEY
"""

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        """`Folder/id`, or `/id` in the system's store. A reference may be spelt like that too."""
        own = declared.type_name == "credentials" and declared.name == name
        folder, _, identifier = name.rpartition("/")
        return f"{paths.key((own and declared.text('store')) or folder)}/{identifier}"

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return saved_with(declared.text("store") or "")

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        return inside(declared.text("store") or "")

    def located(self, turn: Turn) -> Self:
        return self.model_copy(update={"store": spelling.as_live(turn, self.store)})

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return [] if paths.tidy(declared.text("store") or "") else ["credentials.system"]

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, exporting.Found]]:
        return exporting.live_credentials(source)

    @classmethod
    def entry(cls, source: Export, name: str, live: exporting.Found) -> dict[str, Any] | None:
        return exporting.entry(source, name, live)

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterator[Undeclared]:
        declared = {cls.identity(each.name, each) for each in turn.declared(family)}
        live = [(found.folder, name) for name, found in exporting.live_credentials(survey)]

        def is_declared(name: str, folder: str) -> bool:
            return f"{paths.key(folder)}/{name}" in declared

        for folder, name in live:
            if not is_accounted_for(turn, folder, CREDENTIAL_IDS, name, partial(is_declared, name)):
                removal = cls.removal(name, store=folder)
                yield Undeclared(family, paths.join(folder, name), removal, len(live))
        for user, name in accounts.personal_credentials(turn.jenkins):
            yield Undeclared(family, f"user:{user}/{name}", "only its user can remove it")

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        signature = [home(self.store).signature(self.kind)] if self.kind and self.by_class else []
        yield [reading(self.store), *signature]
        if self.ensure == "absent" or not self.by_class:
            return
        live = next(iter(_stores(turn).find(self.store, self.name)), None)
        if isinstance(form := self._form(turn, live), ByClass):
            yield [loading(self.store, live.xml)] if live else []
            yield [form.overlaid(self._kept(form, live), {}).call]

    def check(self, files: Files) -> None:
        if self.ensure == "present" and self.source:
            files.read_bytes(self.source)

    def read(self, turn: Turn) -> Stored | None:
        try:
            turn.jenkins.require_plugin("credentials", "managing credentials")
            copies = _stores(turn).find(self.store, self.name)
        except NotReady:
            if self.ensure == "absent":
                return None
            self._check_ahead(turn)
            raise
        named = [each for each in copies if self.domain and each.domain == self.domain.name]
        if self.ensure == "absent":
            return next(iter(named if self.domain else copies), None)
        if len(copies) > 1:
            where = ", ".join(each.domain for each in copies)
            turn.warn(f"this id is in several domains ({where}), and only one is managed")
        return next(iter(named or copies), None)

    def _check_ahead(self, turn: Turn) -> None:
        """What can be checked while its store has yet to come."""
        jenkins, new = turn.jenkins, turn.planned(effects.thing("new", self.store))
        check_all(
            lambda: jenkins.require_plugin("credentials", "managing credentials"),
            lambda: require_folder(jenkins, self.store, "store"),
            lambda: self._check_creation(turn) if new else self.kind and self._form(turn, None),
        )

    def _check_creation(self, turn: Turn) -> None:
        form = self._form(turn, None)
        form.changes(None)
        if isinstance(form, Typed):
            form.document(None, {})

    def compare(self, turn: Turn, live: Stored | None) -> Sequence[Change]:
        if self.source and not turn.read_bytes(self.source).strip():
            turn.warn(f"the secret file {self.source} is empty")
        if self.kind == "certificate" and self.kind_values(turn).get("content") == b"":
            raise ResourceError("its keystore is empty, and can never work; nothing was written")
        changes = list(self._domain_changes(turn, live))
        scope = self.scope or (None if live else "global")
        own = {"scope": scope, "description": self.description}
        changes += differences(own, _shared_of(live.xml) if live else None)
        form = self._form(turn, live)
        kept = self._kept(form, live)
        if kept is None:
            changes.insert(0, Change("kind", _kind_name(live.xml) if live else None, self.kind))
        changes += form.changes(kept)
        return changes

    def drift(self, turn: Turn, live: Stored | None) -> Drift | None:
        try:
            return self._drift(turn, live)
        except BridgeError as error:
            # The stores are read early, and a secret may have been replaced since.
            if error.kind != "bad_value" or live is None:
                raise
        _stores(turn).forget(self.store)
        return self._drift(turn, self.read(turn))

    def _drift(self, turn: Turn, live: Stored | None) -> Drift | None:
        drift = super().drift(turn, live)
        if self.ensure == "absent" or not isinstance(form := self._form(turn, live), Typed):
            return drift
        kept = self._kept(form, live)
        if kept is not None and form.blind(kept) and _stores(turn).first_mention(self.store):
            turn.warn(
                "this login cannot read the secrets of this store, so a secret that is changed on "
                "the controller goes unnoticed; a secret that is changed in the manifest is still "
                "written"
            )
        if drift and kept is not None and (names := form.unproven(kept)):
            why = (
                "cannot be compared without Overall/Administer, and there is no record of a write "
                "with this value"
            )
            return replace(drift, message=f"{', '.join(names)} {why}")
        return drift

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action != "delete" and _rewrites(drift.changes):
            form = self._form(turn, drift.live)
            if isinstance(form, Typed):
                form.document(self._kept(form, drift.live), {})
                form.require_classes()

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        try:
            live = self.read(turn)
        except NotReady:  # Its folder is gone.
            return None
        if live is None:
            return None
        form, changes = self._form(turn, live), self.compare(turn, live)
        if self._kept(form, live) is None:
            kept = {key: value for key, value in entry.items() if key in ("store", "as_casc")}
            exported = self.exported(turn, source)
            return exported | kept if exported else entry
        common = ("domain", *SHARED)
        entry = by_changes(
            entry, changes, common if isinstance(form, ByClass) else type(self).model_fields
        )
        if isinstance(form, ByClass):
            entry = with_live_object(entry, source, form.overlaid(live.xml, {}), SHARED)
        more = (self.exported(turn, source) if source.whole else None) or {}
        if isinstance(form, ByClass) or "arguments" in more:
            more = {key: value for key, value in more.items() if key in common}
        # A secret that is left out stays so: there may be several ways to give it.
        return entry | {k: v for k, v in more.items() if k not in entry and not is_digest(v)}

    def exported(self, turn: Turn, source: Export) -> Entry | None:
        turn.jenkins.require_administer("reading a complete credential")
        store = contents_of(turn.jenkins.bridge.ask(reading(self.store))["xml"])
        return self.entry(source, self.name, exporting.Found(self.store, store, set()))

    def create(self, turn: Turn) -> None:
        self._save(turn, None, rewrite=True)

    def update(self, turn: Turn, live: Stored, changes: Sequence[Change]) -> None:
        self._save(turn, live, rewrite=_rewrites(changes))

    def losses(self, turn: Turn, live: Stored) -> Sequence[Loss]:
        _stores(turn).read_again(self.store, self.name)
        copies = self._copies(turn)
        for xml in (each.xml for each in copies):
            known = self.kind in (None, _kind_name(xml), class_of(xml))
            if not known and (self.kind in KINDS or not self._form(turn, None).same_class(xml)):
                raise other_kind(_kind_name(xml), str(self.kind), "the entry without `kind`")
        others = (each.domain for each in copies if each.domain != live.domain)
        return [Loss("copies in other domains", domain) for domain in others]

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot | None:
        """Jenkins' pages leave the secrets out, so an update has nothing unshown to seal."""
        if drift.action != "delete":
            return None
        domains = (each.domain for each in self._copies(turn))
        return Snapshot(
            [turn.jenkins.rest.credentials_xml(self.store, d, self.name) for d in domains]
        )

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        live, stores = drift.live, _stores(turn)
        if live is None:
            return super().back_up(turn, drift, family)
        if not turn.jenkins.administer:
            return Undo(lost="only a login with Overall/Administer can back up a secret")
        with self._while_unchanged(turn, live):
            sealed = turn.jenkins.bridge.seal(loading(self.store, live.xml))
        kept: dict[str, Any] = {
            family: self.name,
            "store": self.store,
            "domain": live.domain,
            "sealed": sealed,
        }
        respecified = any(each.path.startswith("domain/") for each in drift.changes)
        if respecified and (old := stores.domain(self.store, live.domain)) is not None:
            kept["domain"] = {"name": live.domain, **described_domain(old)}
        return Undo([kept], "its copies in other domains are not kept" if drift.losses else None)

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        entry = dict(kept)
        if "sealed" not in entry:
            return cls, entry
        old = source.jenkins.bridge.unseal(entry.pop("sealed"))
        own = {"kind": old["class"], "arguments": {"$xml": old["xml"]}}
        shared = _shared_of(parse(old["xml"], "its backup"))
        return _Restored, entry | own | shared | ({"scope": None} if entry["store"] else {})

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        stores, places = Stores(connect()), [(one.get("store", ""), name_of(one)) for one in kept]
        if connect().administer:
            connect().bridge.expect(*(reading(store) for store, _ in places))

        def state(store: str, name: str) -> list[tuple[str, str]]:
            with suppress(NotReady):  # Its folder is gone.
                return [(one.domain, serialise(tidy(one.xml))) for one in stores.find(store, name)]
            return []

        return [state(*place) for place in places]

    def delete(self, turn: Turn, live: Stored) -> None:
        stores, delete = _stores(turn), turn.jenkins.rest.delete_credentials
        with stores.changing(self.store):
            for each in self._copies(turn):
                stores.post(
                    self.store, partial(delete, self.store, each.domain, self.name), self.name
                )

    def _copies(self, turn: Turn) -> list[Stored]:
        """Those that an absent entry deletes: with no `domain`, the id in each of them."""
        copies = _stores(turn).find(self.store, self.name)
        return [each for each in copies if not self.domain or each.domain == self.domain.name]

    def _save(self, turn: Turn, live: Stored | None, *, rewrite: bool) -> None:
        """Each step leaves a whole credential: one of another kind replaces the old in place."""
        rest, stores, form = turn.jenkins.rest, _stores(turn), self._form(turn, live)
        before = _shared_of(live.xml) if live else {"scope": "global", "description": ""}
        shared = {
            "scope": (self.scope or before["scope"]).upper(),
            "id": self.name,
            "description": before["description"] if self.description is None else self.description,
        }
        with self._while_unchanged(turn, live):
            xml = form.xml(self._kept(form, live), shared) if rewrite else None
        receipted = (
            form if xml and isinstance(form, Typed) and not turn.jenkins.administer else None
        )
        domain = self.domain.name if self.domain else live.domain if live else GLOBAL
        with stores.changing(self.store):
            if xml and live:
                stores.refresh(self.store)
                self._require_unchanged(turn, live)
            if receipted:
                receipted.record(None)
            if xml and live:
                stores.update(self.store, live.domain, self.name, xml)
            self._save_domain(turn)
            if xml and not live:
                create = partial(rest.create_credentials, self.store, domain, xml)
                stores.post(self.store, create, self.name)
            if live and live.domain != domain:
                # Jenkins' own move carries the secrets along, whoever may read them.
                to = f"{self.store}/folder/{domain}" if self.store else f"system/{domain}"
                route = routes.credentials(self.store, live.domain, self.name)
                move = partial(rest.post, route + "doMove", {"destination": to})
                stores.post(self.store, move, self.name)
        if receipted and (written := self.read(turn)):
            receipted.record(written.xml)

    def _save_domain(self, turn: Turn) -> None:
        if self.domain is None:
            return
        rest, stores, name = turn.jenkins.rest, _stores(turn), self.domain.name
        if not stores.has_domain(self.store, name):
            xml = serialise(self.domain.edited(None))
            stores.post(self.store, partial(rest.create_domain, self.store, xml))
        elif self.domain.settings() and any(self.domain.changes(stores.domain(self.store, name))):
            stores.refresh(self.store)
            if (live := stores.domain(self.store, name)) is None:
                raise Stale("its domain was deleted while it was being updated; run again")
            stores.update(self.store, name, None, serialise(self.domain.edited(live)))

    @contextmanager
    def _while_unchanged(self, turn: Turn, live: Stored | None) -> Iterator[None]:
        """Around a call that has the digest of a live secret, which may have been replaced."""
        try:
            yield
        except BridgeError:
            _stores(turn).forget(self.store)
            self._require_unchanged(turn, live)
            raise

    def _require_unchanged(self, turn: Turn, live: Stored | None) -> None:
        """The store may have been read again since this one was compared."""
        copies = _stores(turn).find(self.store, self.name)
        now = [serialise(each.xml) for each in copies if live and each.domain == live.domain]
        if live and now != [serialise(live.xml)]:
            raise Stale("it has changed since it was compared; run again")

    def _domain_changes(self, turn: Turn, live: Stored | None) -> Iterator[Change]:
        if self.domain is None:
            return
        if live is None or live.domain != self.domain.name:
            yield Change("domain", live.domain if live else None, self.domain.name)
        if settings := self.domain.settings():
            place = (paths.key(self.store), self.domain.name)
            for other, theirs in turn.shared(Domain, lambda: _declared_domains(turn)).get(
                place, ()
            ):
                if clash := [
                    key for key in settings if theirs.get(key, settings[key]) != settings[key]
                ]:
                    raise ResourceError(
                        f"{other.location} gives the domain '{self.domain.name}' a different "
                        f"value for {clash[0]}; define the domain in one place, and give only its "
                        "name elsewhere"
                    )
            yield from self.domain.changes(_stores(turn).domain(self.store, self.domain.name))

    def _form(self, turn: Turn, live: Stored | None) -> Typed | ByClass:
        name = self.kind or (live and _kind_name(live.xml))
        if not name:
            raise ResourceError(f"it does not exist; to create it, give `kind`: {', '.join(KINDS)}")
        if not self.arguments and (kind := KINDS.get(name)):
            refuse_stopped(turn, lambda: ["credentials"])
            require_plugin(turn, kind.plugin, f"a credential of the kind {name}")
            file_name = PurePath(self.source).name if self.source else self.name
            values = self.kind_values(turn)
            return Typed(turn, self.store, self.name, kind, values, {"file_name": file_name})
        turn.jenkins.require_administer(f"a credential of the class {name}")
        return ByClass(turn, self.store, self.name, name, self.arguments or {}, self.as_casc)

    @staticmethod
    def _kept(form: Typed | ByClass, live: Stored | None) -> Element | None:
        """The live XML, unless it is of another kind and so has nothing to keep."""
        return live.xml if live and form.same_class(live.xml) else None


class _Restored(Credentials):
    def _form(self, turn: Turn, live: Stored | None) -> ByClass:
        return AsBackedUp(turn, self.store, self.name, str(self.kind), self.arguments or {})


def _stores(turn: Turn) -> Stores:
    return turn.shared(Stores, lambda: Stores(turn.jenkins))


def _declared_domains(turn: Turn) -> dict[tuple[str, str], list[tuple[Declared, dict[str, Any]]]]:
    found: dict[tuple[str, str], list[tuple[Declared, dict[str, Any]]]] = {}
    for declared in turn.declared("credentials"):
        # The other's secrets may be unknown as yet, so only its domain is checked.
        with suppress(ValueError):
            if isinstance(value := declared.values.get("domain"), dict) and not declared.absent:
                domain = Domain.model_validate(value)
                place = (paths.key(declared.text("store") or ""), domain.name)
                found.setdefault(place, []).append((declared, domain.settings()))
    return found


def _shared_of(live: Element) -> dict[str, str]:
    """A folder's form has no scope to choose, and may store none."""
    return {
        "scope": (live.findtext("scope") or "global").lower(),
        "description": get_text(live.find("description")),
    }


def _kind_name(live: Element) -> str:
    return kind.name if (kind := kind_of(live)) else class_of(live)


def _rewrites(changes: Sequence[Change]) -> bool:
    return any(change.path.partition("/")[0] != "domain" for change in changes)
