"""One controller for the length of a run: its settings, its connection and what is kept of it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import quote

from jenkins_cm.config_xml.withholding import Withholder
from jenkins_cm.controller import Connection, Controller
from jenkins_cm.controller.connection import basic
from jenkins_cm.controller.update_sites import Mirror
from jenkins_cm.errors import ControllerUnusable, InputError, JenkinsCmError
from jenkins_cm.local_paths import absolute
from jenkins_cm.manifest.checking import checked
from jenkins_cm.manifest.deferred import Deferred, is_literal
from jenkins_cm.manifest.document import DEFAULT_CONTROLLER, Document
from jenkins_cm.manifest.entries import read_entry
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.scope import Scope
from jenkins_cm.manifest.settings import ControllerBlock
from jenkins_cm.redaction import Kind, Redactor
from jenkins_cm.resources.undo import BackupSource
from jenkins_cm.run.head_start import FILE_SETTINGS, HeadStart
from jenkins_cm.run.options import Options
from jenkins_cm.state import Receipts, StateDirectory
from jenkins_cm.state.backups import Backups

if TYPE_CHECKING:
    from jenkins_cm.sandbox import Sandbox

T = TypeVar("T")

_DEFAULTS = {"url": "JENKINS_URL", "username": "JENKINS_USER_ID", "token": "JENKINS_API_TOKEN"}
_TUNING = ("verify", "timeout", "startup_timeout", "wait")


class Once:
    """Values that are each made once, by whichever thread asks first."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        value: T = self._values.get(key, self)
        if value is self:
            with self._locks.setdefault(key, threading.RLock()):
                if key not in self._values:
                    self._values[key] = make()
            value = self._values[key]
        return value

    def made(self, key: Hashable) -> Any:
        return self._values.get(key)


class ControllerContext:
    """Nothing is resolved, started or contacted until a resource needs it."""

    def __init__(
        self,
        name: str,
        document: Document,
        options: Options,
        state: StateDirectory,
        scope: Scope,
        redactor: Redactor,
        run: str,
        head_start: HeadStart | None,
    ) -> None:
        self._head_start = head_start
        self.name, self.state, self.redactor, self._run = name, state, redactor, run
        self.shared = Once()
        self._document, self._options, self._scope = document, options, scope
        self._block = document.controllers[name]
        self._own = Once()
        self._open = ExitStack()
        redactor.add(os.environ.get(_DEFAULTS["token"], ""))

    @property
    def jenkins(self) -> Controller:
        return self._own.get("jenkins", self._connect)

    @property
    def contacted(self) -> Controller | None:
        """`jenkins`, if something has asked for it."""
        return cast(Controller | None, self._own.made("jenkins"))

    @property
    def receipts(self) -> Receipts:
        return self._own.get("receipts", lambda: Receipts(self.state, self.key))

    @property
    def backups(self) -> Backups:
        def make() -> Backups:
            known = partial(self.redactor.spans, least=Kind.WORD)
            return Backups(self.state, self.key, Withholder(known, self.state.digest), self._run)

        return self._own.get("backups", make)

    def backup_source(self, run: str, warn: Callable[[str], None]) -> BackupSource:
        """For putting back what that run kept."""
        written = (path.read_text("utf-8", "replace") for path in self._document.files)
        texts = [*os.environ.values(), *(line for text in written for line in text.splitlines())]
        digest, conceal = self.state.digest, self.redactor.add
        return BackupSource(lambda: self.jenkins, self.backups, run, texts, digest, conceal, warn)

    @property
    def login(self) -> str | None:
        """Whom the run has logged in as, if it has contacted the controller."""
        return (self.contacted.connection.username or "anonymous") if self.contacted else None

    @property
    def key(self) -> str:
        """What tells this controller from others in the state directory."""
        return self._own.get("key", self._key)

    @property
    def url(self) -> str | None:
        if self._options.sandbox:
            return self._own.get("sandbox", self._sandbox).url
        return self._own.get("url", lambda: self._setting("url") or None)

    @property
    def allow_restart(self) -> bool:
        return bool(self._setting("allow_restart"))

    def environment(self, *, login: bool) -> dict[str, str]:
        if not login:
            return {"JENKINS_URL": self.url} if self.url else {}
        now = self.jenkins.connection
        values = (self.url, now.username, now.token)
        return {
            name: value for name, value in zip(_DEFAULTS.values(), values, strict=True) if value
        }

    def connection_variables(self) -> dict[str, str] | None:
        """By setting, the variable that it comes from. None if more than the manifest and these
        has a say in the connection.
        """
        found = {}
        for key in (*_DEFAULTS, *FILE_SETTINGS, *_TUNING):
            value = self._block.data.get(key)
            if isinstance(value, Deferred):
                if not (value.variable and is_literal(value.argument)):
                    return None
                found[key] = value.variable
            elif value is None and key in _DEFAULTS:
                found[key] = _DEFAULTS[key]
        return found

    def forget(self) -> None:
        """Something may have changed anything on the controller."""
        self.shared = Once()
        if self.contacted:
            self.contacted.forget()

    def close(self) -> None:
        if (receipts := self._own.made("receipts")) and self._options.keeps_receipts:
            receipts.save()
        if backups := self._own.made("backups"):
            backups.withhold_again()
        self._open.close()

    def _key(self) -> str:
        if self._options.sandbox:
            return f"sandbox:{self.name}"
        try:
            url = self._setting("url", Scope(self._document.variables))
        except JenkinsCmError:
            url = None
        return (url or "").rstrip("/") or f"name:{self.name}"

    def _sandbox(self) -> Sandbox:
        from jenkins_cm.sandbox import Sandbox

        home = "sandbox" if self.name == DEFAULT_CONTROLLER else f"sandbox-{quote(self.name, '')}"
        return self._open.enter_context(Sandbox(self.state.root / home))

    def _foreign_to_sandbox(self, username: str) -> bool:
        """A real controller's login would only be locked out there: no directory answers."""
        for written in self._document.entries:
            with suppress(InputError):
                if (entry := read_entry(written)).kind.sets_up_login(entry.name, username):
                    return False
        return not self._own.get("sandbox", self._sandbox).heeds_login(username)

    def _setting(self, key: str, scope: Scope | None = None) -> Any:
        data = self._block.data
        if data.get(key) is None:
            # Several controllers at one default address would undo each other's work.
            usable = key in _DEFAULTS and (key != "url" or len(self._document.controllers) == 1)
            return os.environ.get(_DEFAULTS[key]) if usable else None
        resolver = Resolver(scope or self._scope, self.redactor, self.name)
        value = resolver.resolve(data[key], secret=key in (*_DEFAULTS, "update_mirror"))
        if key == "token":
            resolver.conceal(value)
        subject = f"controller {self.name}"
        block = checked(ControllerBlock, {key: value}, data, self._block.location, subject=subject)
        return getattr(block, key)

    def _login(self, key: str) -> str | None:
        try:
            return (self._setting(key) or "").strip("\r\n") or None
        except InputError:
            if self._options.sandbox:
                return None  # A manifest for a real controller can be tried without its token.
            raise

    def _mirror(self) -> Mirror | None:
        """The sandbox has its own plugins, and cannot reach a real controller's mirror."""
        if self._options.sandbox or (block := self._setting("update_mirror")) is None:
            return None
        if not (block.username or block.password):
            return Mirror(block.url)
        self.redactor.add(password := (block.password or "").strip("\r\n"))
        return Mirror(block.url, basic(f"{block.username or ''}:{password}".encode()))

    def _connect(self) -> Controller:
        if not self.url:
            alone = len(self._document.controllers) == 1
            raise ControllerUnusable(
                "No controller is named; set controller.url or JENKINS_URL, or try --sandbox."
                if alone
                else f"The controller '{self.name}' has no url; give it one, or try --sandbox."
            )
        settings = {key: value for key in _TUNING if (value := self._setting(key)) is not None}
        for key in () if self._options.sandbox else FILE_SETTINGS:
            if path := self._setting(key):
                settings[key] = absolute(self._block.base, path)
        pool = max(16, self._options.parallel or 0)
        login = self._login("username"), self._login("token")
        if self._options.sandbox and self._foreign_to_sandbox(login[0] or ""):
            login = None, None
        connection = Connection(self.url, *login, pool_size=pool, **settings)
        if self._options.admit:
            connection = self._options.admit(self.name, connection)
        mirror = partial(self._own.get, "mirror", self._mirror)
        started = self._head_start and self._head_start.take(self.name, connection, mirror)
        return self._open.enter_context(
            started or Controller(connection, self.state.controller_key, mirror)
        )
