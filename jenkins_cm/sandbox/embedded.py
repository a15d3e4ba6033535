"""The sandbox as Python code sees it: start it, secure it, watch it, make it fail."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from jenkins_cm.sandbox.faults import Fault
from jenkins_cm.sandbox.home import Home, SandboxError
from jenkins_cm.sandbox.model import logins
from jenkins_cm.sandbox.model.jenkins import Jenkins, ScriptAnswer
from jenkins_cm.sandbox.web.dispatch import is_write, respond
from jenkins_cm.sandbox.web.listener import HOST, Connection, Listener
from jenkins_cm.sandbox.web.messages import Request, Response
from jenkins_cm.sandbox.web.pages import container_page, error_page

FaultHook = Callable[[int, Request], Fault | None]
MAX_LOGGED = 100_000


class Sandbox:
    """A practice controller on loopback that keeps its state in `home`.

    `version` decides the era of `config.xml`, `delay` is added to every request, in seconds, and
    `plugins` names those that a new home starts with, in place of the usual ones.
    """

    def __init__(
        self,
        home: Path,
        port: int = 0,
        *,
        prefix: str = "",
        version: str = "2.555.3",
        delay: float = 0,
        plugins: Iterable[str] | None = None,
    ) -> None:
        self.home = Path(home)
        self.port = port
        self.prefix = f"/{prefix.strip('/')}".rstrip("/")
        self.version = version
        self.delay = delay
        self.restart_seconds = 0.05
        """How long a restart that was asked for over HTTP answers 503."""
        self.requests: list[Request] = []
        """The latest requests, oldest first."""
        self.scripts: dict[str, ScriptAnswer] = {}
        """Answers for Groovy, which the sandbox cannot run, by a piece of the script's text."""
        self.taken_ports: set[int] = set()
        """Ports that the controller is to find in use, and so cannot open for agents."""
        self._plugins = plugins
        self._home = Home(self.home)
        self._lock = threading.RLock()
        self._listener: Listener | None = None
        self._jenkins: Jenkins | None = None
        self._fault: FaultHook | None = None
        self._count = 0

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}{self.prefix}"

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.write]

    @property
    def fault(self) -> FaultHook | None:
        """Asked about each request, with its number: 1 for the first since the hook was set."""
        return self._fault

    @fault.setter
    def fault(self, hook: FaultHook | None) -> None:
        self._fault, self._count = hook, 0

    def start(self) -> Self:
        if self._listener:
            return self
        self._home.open()
        try:
            self._boot()
            self._listener = self._listen()
        except BaseException:
            self.stop()
            raise
        self.port = self._listener.port
        return self

    def stop(self) -> None:
        if self._listener:
            self._listener.close()
        with self._lock:
            self._listener = self._jenkins = None
            self._home.close()

    def restart(self, starting_for: float = 0) -> None:
        """Read the home again, on the same port. Connections, sessions and crumbs are lost."""
        self.start()
        self._boot(starting_for)
        if self._listener:
            self._listener.hang_up()

    @contextmanager
    def inside(self) -> Iterator[Jenkins]:
        """The running controller's model, with requests held off. Not a stable interface."""
        with self._lock:
            if self._jenkins is None:
                raise SandboxError(f"{self.home}: the sandbox is not running; start it first")
            yield self._jenkins

    def secure(self, username: str, password: str) -> str:
        """Switch to the local realm, where logged-in users may do all. Returns an API token."""
        with self.inside() as jenkins:
            return logins.secure(jenkins, username, password)

    def add_login(self, username: str, password: str, permissions: Iterable[str]) -> str:
        """Add an account with only these permissions, such as `Job/Read`. Returns an API token."""
        with self.inside() as jenkins:
            return logins.add_limited(jenkins, username, password, permissions)

    def unsecure(self) -> None:
        """Switch security off. User records stay."""
        with self.inside() as jenkins:
            logins.unsecure(jenkins)

    def heeds_login(self, username: str) -> bool:
        """False while anyone may do anything, and it has no such account."""
        with self.inside() as jenkins:
            return logins.matters(jenkins, username)

    def _listen(self) -> Listener:
        try:
            return Listener(self.port, self._answer)
        except (OSError, OverflowError) as error:
            raise SandboxError(
                f"the sandbox cannot listen on {HOST}:{self.port} ({error}); choose another port"
            ) from None

    def _boot(self, starting_for: float = 0) -> None:
        with self._lock:
            try:
                self._jenkins = Jenkins(
                    self._home,
                    self.version,
                    self._plugins,
                    self.scripts,
                    self.taken_ports,
                    starting_for,
                )
            except (TypeError, KeyError, AttributeError, ValueError) as error:
                raise self._home.damaged(self.home) from error

    def _answer(self, request: Request, connection: Connection) -> None:
        ours = f"{request.path}/".startswith(f"{self.prefix}/")
        request.path = request.path.removeprefix(self.prefix) if ours else request.path
        request.write = is_write(self._jenkins, request)
        logged = replace(request, headers={}, body=b"")
        with self._lock:
            self.requests.append(logged)
            del self.requests[:-MAX_LOGGED]
            self._count += 1
            number, hook = self._count, self._fault
        fault = (hook(number, request) if hook else None) or Fault()
        if self.delay:
            time.sleep(self.delay)
        if fault.before:
            fault.before()
        if fault.kind == "reset":
            return connection.reset()
        if fault.kind == "stall":
            return connection.stall(fault.seconds or 0)
        response = self._respond(request, fault) if ours else container_page(404)
        if fault.after:
            fault.after()
        if fault.kind == "lost_answer":
            return connection.reset()
        logged.status = response.status
        return connection.send(response, cut_off=fault.kind == "cut_off")

    def _respond(self, request: Request, fault: Fault) -> Response:
        if fault.kind == "status":
            response = container_page(fault.code)
            if fault.seconds is not None:
                response.headers["Retry-After"] = str(int(fault.seconds))
            return response
        with self._lock:
            if self._jenkins is None:
                return container_page(503)
            if fault.kind == "restart":
                self._boot(fault.seconds or 0)
                return container_page(503)
            if fault.kind == "expired_crumb":
                self._jenkins.sessions.expire()
            try:
                response = respond(self._jenkins, request, self.prefix)
            except Exception:
                # A bug here. Memory may be ahead of the home, so read that again.
                traceback.print_exc()
                self._boot()
                return error_page(500, "")
            if self._jenkins.restart_requested:
                self._boot(self.restart_seconds)
            return response
