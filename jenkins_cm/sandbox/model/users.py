"""User records, their password hashes and their API tokens."""

from __future__ import annotations

import hashlib
import re
import secrets
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

import bcrypt

from jenkins_cm.sandbox.home import Home
from jenkins_cm.sandbox.model.failures import JavaException

MAIL = "hudson.tasks.Mailer$UserProperty"
HASH_PREFIX = "#jbcrypt:"
_BCRYPT = re.compile(r"\$2a\$(0[4-9]|1[0-8])\$[./A-Za-z0-9]{53}")
_MAX_PASSWORD = 72
# Jenkins uses 10, which costs every request with a password a tenth of a second.
_ROUNDS = 4


def _digest(token: str) -> str:
    return hashlib.sha256(token[2:].encode()).hexdigest()


@dataclass(slots=True)
class User:
    id: str
    full_name: str
    description: str | None = None
    password_hash: str | None = None
    """None for a record that is no account, such as a commit author's."""
    properties: dict[str, str] = field(default_factory=dict)
    """XML, by class."""
    tokens: list[dict[str, str]] = field(default_factory=list)
    """Each has `uuid`, `name` and `hash`. Names need not differ."""

    def set_password(self, password: str) -> None:
        if len(password.encode()) > _MAX_PASSWORD:
            raise JavaException(
                "java.lang.IllegalArgumentException",
                "Jenkins’ own user database currently only supports passwords of up to 72 bytes "
                "UTF-8 (72 basic ASCII characters, 24-36 CJK characters, or 18 emoji). "
                "Please use a shorter password.",
            )
        hashed = bcrypt.hashpw(password.encode(), bcrypt.gensalt(_ROUNDS, b"2a"))
        self.password_hash = HASH_PREFIX + hashed.decode()

    def set_password_hash(self, hashed: str) -> None:
        if not (hashed.startswith(HASH_PREFIX) and _BCRYPT.fullmatch(hashed[len(HASH_PREFIX) :])):
            raise JavaException(
                "java.lang.IllegalArgumentException",
                "The hashed password was hashed with the correct algorithm, "
                "but the format was not correct",
            )
        self.password_hash = hashed

    def has_password(self, password: str) -> bool:
        if self.password_hash is None or len(password.encode()) > _MAX_PASSWORD:
            return False
        try:
            return bcrypt.checkpw(
                password.encode(), self.password_hash[len(HASH_PREFIX) :].encode()
            )
        except ValueError:
            return False

    def add_token(self, name: str, value: str | None = None) -> str:
        value = f"11{secrets.token_hex(16)}" if value is None else value
        if not re.fullmatch("11[0-9a-f]{32}", value):
            raise JavaException(
                "java.lang.IllegalArgumentException",
                "The token must consist of 2 characters for the version "
                "and 32 hex-characters for the secret",
            )
        self.tokens.append({"uuid": str(uuid.uuid4()), "name": name, "hash": _digest(value)})
        return value

    def tokens_with(self, value: str) -> list[dict[str, str]]:
        digest = _digest(value) if value.startswith("11") else None
        return [each for each in self.tokens if each["hash"] == digest]


class Users:
    """Ids match in any letter case, unless the realm in force is case-sensitive."""

    def __init__(self, home: Home, case_sensitive: Callable[[], bool]) -> None:
        self._home, self._case_sensitive = home, case_sensitive
        self.reload()

    def reload(self) -> None:
        self._users = {each["id"]: User(**each) for each in self._home.read("users") or []}

    def get(self, id: str) -> User | None:
        if id in self._users or self._case_sensitive():
            return self._users.get(id)
        return next((user for user in self.all() if user.id.lower() == id.lower()), None)

    def all(self) -> list[User]:
        return sorted(self._users.values(), key=lambda user: user.id.lower())

    def save(self, user: User) -> None:
        self._users[user.id] = user
        self._write()

    def delete(self, user: User) -> None:
        del self._users[user.id]
        self._write()

    def _write(self) -> None:
        self._home.write("users", [asdict(user) for user in self._users.values()])
