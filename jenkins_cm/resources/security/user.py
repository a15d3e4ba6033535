"""The `user` type."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import HIDDEN, Change
from jenkins_cm.controller import Call, Controller
from jenkins_cm.controller.connection import API_TOKEN
from jenkins_cm.errors import ResourceError
from jenkins_cm.letter_case import user_key
from jenkins_cm.resources.base import Drift, Managed, Resource, Snapshot, differences
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.fields import Secret, Sensitive
from jenkins_cm.resources.losses import Loss, some
from jenkins_cm.resources.providers.describable.overlaid import AsCasc
from jenkins_cm.resources.providers.describable.pulling import live_arguments
from jenkins_cm.resources.providers.needed_plugins import require_plugin
from jenkins_cm.resources.security import ids, own_login
from jenkins_cm.resources.security.accounts import (
    Record,
    accounts,
    last_administrators,
    undeclared_tokens,
)
from jenkins_cm.resources.security.known import LOCAL_REALM
from jenkins_cm.resources.security.own_login import HASH_PREFIX
from jenkins_cm.resources.security.user_properties import UserProperties, unusual_properties
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, Undo, name_of
from jenkins_cm.resources.values.pulling import Entry
from jenkins_cm.scalars import truth

_MAIL = "hudson.tasks.Mailer$UserProperty"
_KEYS = "org.jenkinsci.main.modules.cli.auth.ssh.UserPropertyImpl"
_TOKENS = "jenkins.security.ApiTokenProperty"
_PUBLIC_KEY = re.compile(r"(ssh|ecdsa|sk)-\S+\s+\S")
_RESERVED = ("anonymous", "system", "unknown")


class User(Managed[Record]):
    """A user account.

    You can create an account before you switch to the local security realm, and the user can log in
    after the switch. jenkins-cm refuses a change that would lock out its own login.
    """

    heading = "Users"
    prunable = True
    static_attributes = ("case_sensitive",)
    example = """\
- user: johndoe
  full_name: John Doe
  email: john@example.org
  password: !env JOHN_PASSWORD
  api_tokens:
    deploy: !env JOHN_DEPLOY_TOKEN
"""

    name: str = Field(description="The id that the user logs in with.")
    full_name: str | None = Field(None, description="The name shown in the web UI.")
    email: str | None = Field(None, description="The email address. Needs the plugin `mailer`.")
    description: str | None = Field(None, description="The text on the user's page.")
    password: Secret | None = Field(
        None,
        description="The password in plain text, or a `#jbcrypt:` hash. Plain text is checked "
        "against the stored hash.",
    )
    public_keys: list[str] | str | None = Field(
        None,
        description="The complete list of the user's SSH public keys, in any order. Needs the "
        "plugin `sshd`.",
    )
    api_tokens: dict[str, Secret | None] | None = Field(
        None,
        description="API tokens, by name. Each value is `11` followed by 32 hex digits. Other "
        "tokens are kept.",
    )
    revoked_api_tokens: list[str] | None = Field(None, description="Names of tokens to remove.")
    properties: dict[str, dict[str, Sensitive]] = Field(
        {},
        description="User properties from any plugin, by symbol or class. Other properties are "
        "kept.",
    )
    as_casc: AsCasc = False
    case_sensitive: bool = Field(
        False,
        description="Allow another entry whose id differs only in letter case. The active "
        "security realm must be case-sensitive.",
    )

    @field_validator("name")
    @classmethod
    def _an_id(cls, name: str) -> str:
        if name.lower() in _RESERVED:
            raise ValueError(f"Jenkins reserves the id '{name}'")
        if name != name.strip() or not name.isprintable() or ":" in name or name in ("", ".", ".."):
            raise ValueError("a user's id may not hold a colon, or begin or end with a space")
        return name

    @field_validator("password")
    @classmethod
    def _a_password(cls, password: str | None) -> str | None:
        if password is None:
            return None
        if password.startswith(HASH_PREFIX):
            if not re.fullmatch(r"\$2a\$(0[4-9]|1[0-8])\$[./\w]{53}", password[len(HASH_PREFIX) :]):
                raise ValueError(
                    "Jenkins takes only bcrypt hashes that begin $2a$, with a cost up to 18; "
                    "one that begins $2y$ or $2b$ works with that changed to $2a$"
                )
        elif not 0 < len(password.encode()) <= 72:
            raise ValueError("a password has 1 to 72 bytes")
        return password

    @field_validator("public_keys")
    @classmethod
    def _keys(cls, keys: list[str] | str | None) -> list[str] | None:
        if keys is None:
            return None
        # One line that the sshd plugin cannot read, even a comment, makes it refuse all the keys.
        lines = [line for line in _key_lines(keys) if not line.startswith("#")]
        if not all(map(_PUBLIC_KEY.match, lines)):
            raise ValueError(
                "each public key is a line as in a .pub file, such as 'ssh-ed25519 AAAA… comment', "
                "with no options before it"
            )
        return lines

    @field_validator("api_tokens")
    @classmethod
    def _tokens(cls, tokens: dict[str, str | None] | None) -> dict[str, str | None] | None:
        for name, value in (tokens or {}).items():
            if value is not None and not API_TOKEN.fullmatch(value):
                raise ValueError(
                    f"the token '{name}' must be 11 and 32 lower-case hex digits; "
                    "make one with: echo 11$(openssl rand -hex 16)"
                )
        return tokens

    @model_validator(mode="after")
    def _kept_or_revoked(self) -> Self:
        if both := set(self.api_tokens or ()) & set(self.revoked_api_tokens or ()):
            raise ValueError(f"the token '{min(both)}' is both declared and revoked")
        return self

    @classmethod
    def identity(cls, name: str, declared: Declared) -> str:
        own = declared.type_name == "user" and declared.name == name
        exact = own and truth(declared.text("case_sensitive") or "")
        # No id holds a colon, so this cannot be taken for another's.
        return f":{name}" if exact else user_key(name)

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return [f"user:{declared.name}"]

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return [f"jenkins.securityRealm.local.users.{declared.name}"]

    @classmethod
    def sets_up_login(cls, name: Any, username: str) -> bool:
        return bool(name == username)

    @classmethod
    def plan_unknown(cls, known: Mapping[str, Any], turn: Turn, likely: Drift) -> Drift:
        admitted = {own_login.ADMITTED: likely.action != "delete"}
        return replace(likely, effects=admitted) if _is_login(turn, known["name"]) else likely

    @classmethod
    def list_live(cls, source: Export) -> Iterator[tuple[str, Record]]:
        source.jenkins.require_administer("exporting users")
        found = accounts(source.jenkins, properties=[_MAIL, _KEYS], described=True, personal=True)
        return ((one["id"], one) for one in found)

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterator[Undeclared]:
        """The run's own login is never listed: its `controller` block counts as its entry."""
        jenkins, declared = turn.jenkins, defaultdict(list)
        for entry in turn.declared(family):
            declared[cls.identity(entry.name, entry)].append(entry)
        users, going = accounts(jenkins, tokens=[jenkins.connection.token or ""]), []
        tokens = sum(len(user["token_names"]) for user in users)
        for user in users:
            name, own = user["id"], own_login.is_own(jenkins, user["id"])
            entries = declared[user_key(name)] + declared[f":{name}"]
            for token in undeclared_tokens(user, entries, user["tokens"][0] if own else ()):
                revocation = partial(cls.model_construct, name=name, revoked_api_tokens=[token])
                yield Undeclared("api_token", f"{name}/{token}", revocation, tokens)
            if not (entries or own or survey.allows(f"{family}:{name}")):
                going.append(name)
        last = last_administrators(jenkins, [user["id"] for user in users], going) if going else ()
        for name in going:
            removal = "no administrator would be left" if name in last else cls.removal(name)
            yield Undeclared(family, name, removal, len(users))

    @classmethod
    def entry(cls, source: Export, name: str, live: Record) -> dict[str, Any]:
        entry = {"user": name, **_profile(live)}
        if entry["full_name"] == name:
            del entry["full_name"]
        if not all(map(_PUBLIC_KEY.match, entry["public_keys"] or ())):
            source.warn(f"the public_keys of user:{name} are left out: a line is not a key")
            del entry["public_keys"]
        for key, what in (("credential_ids", "credentials"), ("view_names", "views")):
            if live.get(key):
                source.warn(f"user:{name}: their own {what} are left out: {some(live[key])}")
        others = (one for kind, one in live["properties"].items() if kind not in (_MAIL, _KEYS))
        entry["properties"] = dict(unusual_properties(source.jenkins.bridge, others))
        if live["password_digest"]:
            entry["password"] = source.secret("user", name, "password")
        entry["api_tokens"] = {
            token: source.secret("user", name, "token", token)
            for token in dict.fromkeys(live["token_names"])
        }
        return {key: value for key, value in entry.items() if value not in (None, "", [], {})}

    @property
    def _wanted_tokens(self) -> dict[str, str | None]:
        """None stands for a token that is to be revoked."""
        given = {name: value for name, value in (self.api_tokens or {}).items() if value}
        return dict.fromkeys(self.revoked_api_tokens or ()) | given

    @property
    def _plain_password(self) -> str | None:
        return None if (self.password or "").startswith(HASH_PREFIX) else self.password

    def _reading(self, turn: Turn, *, by_receipt: bool) -> Call:
        # Each check of a password costs the controller 90 ms, which a receipt may spare it.
        spared = by_receipt and turn.receipts.get(self._receipt_key) is not None
        return Call(
            "user",
            id=self.name,
            properties=[_MAIL, _KEYS],
            passwords=[self._plain_password] if self._plain_password and not spared else None,
            tokens=[value for value in self._wanted_tokens.values() if value],
        )

    @property
    def _receipt_key(self) -> str:
        return f"user:{self.name if self.case_sensitive else user_key(self.name)}"

    def _receipt(self, turn: Turn, user: Record) -> str:
        # Salted by the hash, which only the controller has: the state alone lets no one guess.
        return turn.state.digest(f"{user['password_digest']}{self._plain_password}")

    def prefetch(self, turn: Turn) -> Iterator[Iterable[Call]]:
        yield [first := self._reading(turn, by_receipt=True)]
        if self._is_unproven(turn, turn.jenkins.bridge.ask(first)):
            yield [self._reading(turn, by_receipt=False)]
        yield from self._properties.rounds(turn)

    @property
    def _properties(self) -> UserProperties:
        return UserProperties(self.name, self.properties, as_casc=self.as_casc)

    def _is_unproven(self, turn: Turn, user: Record | None) -> bool:
        """Whether the password was not checked because of a receipt that turns out to be stale."""
        if not user or not self._plain_password or user["passwords"]:
            return False
        return turn.receipts.get(self._receipt_key) != self._receipt(turn, user)

    def read(self, turn: Turn) -> Record | None:
        turn.jenkins.require_administer("managing users")
        if self.case_sensitive and ids.ignores_case(turn.jenkins, self.name):
            raise ResourceError(
                "the active security realm ignores letter case in this id; remove "
                "`case_sensitive`, or switch the realm in an earlier run"
            )
        if self.ensure == "present" and self.email:
            require_plugin(turn, "mailer", "a user's email")
        if self.ensure == "present" and self.public_keys:
            require_plugin(turn, "sshd", "a user's public_keys")
        user: Record | None = turn.jenkins.bridge.ask(self._reading(turn, by_receipt=True))
        if self._is_unproven(turn, user):
            return self.reread(turn)
        if user and self._plain_password and not user["passwords"]:
            return user | {"passwords": [True]}
        return self._noted(turn, user)

    def reread(self, turn: Turn) -> Record | None:
        return self._noted(turn, turn.jenkins.bridge.ask(self._reading(turn, by_receipt=False)))

    def _noted(self, turn: Turn, user: Record | None) -> Record | None:
        fits = user is not None and user["passwords"] == [True]
        turn.receipts.put(self._receipt_key, self._receipt(turn, user) if user and fits else None)
        return user

    def inspect(self, turn: Turn) -> Drift | None:
        drift = super().inspect(turn)
        if not (drift and turn.declared("security_realm") and _is_login(turn, self.name)):
            return drift
        admitted = self.ensure == "present" and own_login.would_admit(
            turn.jenkins, self.password, self._wanted_tokens
        )
        return replace(drift, effects={own_login.ADMITTED: admitted})

    def preflight(self, turn: Turn, drift: Drift) -> None:
        if drift.action == "delete":
            own_login.check_removal(turn.jenkins, self.name)
            return
        password, tokens = self._secrets_in(drift.changes)
        own_login.check_change(turn.jenkins, self.name, password, tokens)
        # Under another realm an account needs none.
        local = turn.jenkins.require_administer("managing users").realm == LOCAL_REALM
        if drift.action == "create" and local and not password:
            turn.warn("it is made without a password, so it cannot log in")

    def compare(self, turn: Turn, live: Record | None) -> Sequence[Change]:
        declared = {
            # Jenkins shows the id in place of an empty name.
            "full_name": self.full_name if (self.full_name or "").strip() else None,
            "email": None if self.email is None else self.email.strip(),
            "description": self.description,
            "public_keys": None if self.public_keys is None else _key_lines(self.public_keys),
        }
        if self.full_name is not None and declared["full_name"] is None:
            declared["full_name"] = live["id"] if live else self.name
        shown = differences(declared, _profile(live) if live else None)
        found = [*(one for one in shown if one.old or one.new), *self._secret_changes(turn, live)]
        for kind, overlaid in self._properties.overlaid(turn).items():
            found += (replace(c, path=f"properties/{kind}/{c.path}") for c in overlaid.changes())
        return found

    def _secret_changes(self, turn: Turn, live: Record | None) -> Iterator[Change]:
        stored = live["password_digest"] if live else None
        if self._plain_password:
            fits = live is not None and live["passwords"] == [True]
        else:
            fits = stored == turn.jenkins.bridge.digest(self.password or "")
        if self.password and not fits:
            yield Change.secret("password", was_set=stored is not None)
        holders = iter(live["tokens"] if live else ())
        for name, value in self._wanted_tokens.items():
            count = live["token_names"].count(name) if live else 0
            if value is None and count:
                yield Change(f"api_tokens/{name}", HIDDEN, None)
            elif value and not (name in next(holders, ()) and count == 1):
                yield Change.secret(f"api_tokens/{name}", was_set=count > 0)

    def _secrets_in(self, changes: Sequence[Change]) -> tuple[str | None, dict[str, str | None]]:
        paths = {change.path for change in changes}
        tokens = self._wanted_tokens.items()
        return (
            self.password if "password" in paths else None,
            {name: value for name, value in tokens if f"api_tokens/{name}" in paths},
        )

    def pulled(self, turn: Turn, source: Export, entry: Entry) -> Entry | None:
        if (result := super().pulled(turn, source, entry)) is None or not self.properties:
            return result
        properties = dict(entry["properties"])
        for kind, overlaid in self._properties.overlaid(turn).items():
            if overlaid.live:
                properties[kind] = live_arguments(source, overlaid, properties[kind])
            else:
                del properties[kind]
        return result | {"properties": properties}

    def create(self, turn: Turn) -> None:
        self.update(turn, {}, self.compare(turn, None))

    def update(self, turn: Turn, live: Record, changes: Sequence[Change]) -> None:
        new = {change.path: change.new for change in changes}
        password, tokens = self._secrets_in(changes)
        properties = [
            overlaid.wanted
            for overlaid in self._properties.overlaid(turn).values()
            if any(overlaid.changes())
        ]
        if "email" in new:
            properties.append({"$class": _MAIL, "emailAddress": new["email"]})
        if "public_keys" in new:
            keys = "\n".join(_key_lines(self.public_keys or ""))
            properties.append({"$class": _KEYS, "authorizedKeys": keys})
        turn.jenkins.bridge.call(
            "set_user",
            id=self.name,
            full_name=new.get("full_name"),
            description=new.get("description"),
            password=password if self._plain_password else None,
            password_hash=None if self._plain_password else password,
            properties=properties,
            tokens=tokens,
            as_casc=self.as_casc or None,
        )

    def losses(self, turn: Turn, live: Record) -> Sequence[Loss]:
        now = turn.jenkins.bridge.call("user", id=self.name, properties=[_KEYS], personal=True)
        if now is None:
            return ()
        keys = _profile(now)["public_keys"] or ()
        return [
            *_numbered("API tokens", now["token_names"], f"api_token:{self.name}/"),
            *_numbered("SSH keys", (" ".join(key.split()[2:]) or key.split()[0] for key in keys)),
            *_numbered(
                "personal credentials", now["credential_ids"], f"credentials:user:{self.name}/"
            ),
            *_numbered("personal views", now["view_names"]),
        ]

    def snapshot(self, turn: Turn, drift: Drift) -> Snapshot:
        return Snapshot(_profile(drift.live))

    def delete(self, turn: Turn, live: Record) -> None:
        turn.jenkins.bridge.call("delete_user", id=self.name)

    @classmethod
    def place_attributes(cls) -> Iterable[str]:
        return ["case_sensitive"]

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        if drift.live is None:
            return super().back_up(turn, drift, family)
        parts = {each.path.partition("/")[0] for each in drift.changes}
        classes = [_TOKENS] * ("api_tokens" in parts)
        classes += self._properties.classes(turn).values() if "properties" in parts else ()
        whole = Call("user", id=self.name, properties=[_MAIL, _KEYS], saved=True)
        kept = {
            family: self.name,
            "case_sensitive": self.case_sensitive,
            "parts": sorted(parts),
            "classes": None if drift.action == "delete" else classes,
            "sealed": turn.jenkins.bridge.seal(whole),
        }
        first = "password" in parts and not drift.live["password_digest"]
        return Undo(
            [kept],
            "the user had no password before, and Jenkins cannot remove one" if first else None,
        )

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        if "sealed" not in kept:
            return super().restoring(source, kept)
        old, classes = source.jenkins.bridge.unseal(kept["sealed"]), kept["classes"]
        was = {name: "" if value is None else value for name, value in _profile(old).items()}
        was["password"] = old["password_hash"]
        parts = ("full_name", "description", "password") if classes is None else kept["parts"]
        return _Restored, {
            "user": name_of(kept),
            "case_sensitive": kept["case_sensitive"],
            **{name: was[name] for name in parts if name in was},
            "saved": {k: xml for k, xml in old["saved"].items() if classes is None or k in classes},
        }

    @classmethod
    def live_states(cls, connect: Callable[[], Controller], kept: Sequence[Kept]) -> list[Any]:
        calls = (
            Call(
                "user",
                id=name_of(one),
                properties=[_MAIL, _KEYS, *sorted(set(one.get("classes") or ()) - {_TOKENS})],
                personal="ensure" in one,
            )
            for one in kept
        )
        return [answer.value() for answer in connect().bridge.batch(list(calls))]


class _Restored(User):
    saved: dict[str, Secret] = Field({}, description="The XML of properties, by class.")

    def _replaced(self, turn: Turn) -> dict[str, str]:
        now = turn.jenkins.bridge.call("user", id=self.name, saved=True) if self.saved else None
        live = now["saved"] if now else {}
        return {name: xml for name, xml in self.saved.items() if live.get(name) != xml}

    def compare(self, turn: Turn, live: Record | None) -> Sequence[Change]:
        names = (name for name in self._replaced(turn) if live or "<hash>" in self.saved[name])
        paths = ("api_tokens" if name == _TOKENS else f"properties/{name}" for name in names)
        return [
            *super().compare(turn, live),
            *(Change.secret(p, was_set=bool(live)) for p in paths),
        ]

    def preflight(self, turn: Turn, drift: Drift) -> None:
        super().preflight(turn, drift)
        if _TOKENS in self.saved:
            own_login.check_tokens(turn.jenkins, self.name, self.saved[_TOKENS])

    def update(self, turn: Turn, live: Record, changes: Sequence[Change]) -> None:
        super().update(turn, live, changes)
        if replaced := self._replaced(turn):
            turn.jenkins.bridge.call("set_user", id=self.name, saved=replaced)

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        undo = super().back_up(turn, drift, family)
        own = {} if drift.live is None else {"classes": list(self.saved)}
        return replace(undo, kept=[{**undo.kept[0], **own}])


def _numbered(kind: str, names: Iterable[str], listed_as: str | None = None) -> Iterator[Loss]:
    """Several may have one name, so each after the first gets a number."""
    for name, count in Counter(names).items():
        ref = listed_as and listed_as + name
        yield from (Loss(kind, f"{name} ({n + 1})" if n else name, ref=ref) for n in range(count))


def _is_login(turn: Turn, name: str) -> bool:
    connection = turn.jenkins.connection
    return connection.has_login and user_key(name) == user_key(connection.username or "")


def _profile(user: Record) -> dict[str, Any]:
    mail, keys = (user["properties"].get(name) or {} for name in (_MAIL, _KEYS))
    return {
        "full_name": user["full_name"],
        "email": mail.get("emailAddress"),
        "description": user["description"],
        "public_keys": _key_lines(keys.get("authorizedKeys") or "") or None,
    }


def _key_lines(keys: list[str] | str) -> list[str]:
    text = keys if isinstance(keys, str) else "\n".join(keys)
    return sorted({line.strip() for line in text.splitlines()} - {""})
