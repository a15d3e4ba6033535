"""One controller for the length of a run: the way to it, and what is known of it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from jenkins_cm.controller import routes
from jenkins_cm.controller.bridge import Bridge
from jenkins_cm.controller.bridge.answers import ANY_TARGET
from jenkins_cm.controller.connection import Connection
from jenkins_cm.controller.protocol import Garbled
from jenkins_cm.controller.reply import Blocked, Dropped, Forbidden, NotFound, Refused
from jenkins_cm.controller.rest import Rest
from jenkins_cm.controller.startup import Casc
from jenkins_cm.controller.update_sites import Mirror, UpdateSites
from jenkins_cm.errors import JenkinsCmError, NotReady, ResourceError

if TYPE_CHECKING:
    from jenkins_cm.controller.client import Client


@dataclass(frozen=True, slots=True)
class Plugin:
    """`active` is whether it runs now, and `enabled` whether it will after a restart."""

    name: str
    version: str
    active: bool
    enabled: bool


@dataclass(frozen=True, slots=True)
class Overview:
    """What first contact tells an administrator. `realm` and `authorization` are class names."""

    version: str
    user: str
    groups: tuple[str, ...]
    url: str | None
    quieting_down: bool
    num_executors: int
    agent_port: int
    agent_port_enforced: bool
    realm: str
    authorization: str
    security_plugins: tuple[str, ...]
    """Those that bring the realm and the strategy."""
    plugins: Mapping[str, Plugin]
    security_needs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each of `security_plugins`: whether `realm`, `authorization` or both need it."""
    agent_port_open: bool = True
    restart_may_stop: bool = False
    """It restarts by exiting, and nothing is known to start it again."""
    casc: Casc | None = None
    names_restricted: bool = False
    """A naming strategy has a say in what a new item may be called."""

    @property
    def running(self) -> set[str]:
        """The names of the plugins that run now."""
        return {name for name, plugin in self.plugins.items() if plugin.active}


@dataclass(frozen=True, slots=True)
class Obstacle:
    """What is in the way, and what to do about it."""

    cause: str
    advice: str
    by_proxy: bool = False

    def __str__(self) -> str:
        return f"{self.cause}; {self.advice}"


class Controller:
    """Safe to share between threads. Nothing is sent until something is asked.

    Once it is found unusable it stays so: make a new one to try again.
    """

    def __init__(
        self,
        connection: Connection,
        digest_key: bytes | None = None,
        mirror: Callable[[], Mirror | None] = lambda: None,
    ) -> None:
        """With the same `digest_key`, a secret reads the same in another run."""
        self.connection = connection
        self.rest = Rest(lambda: self.client, self.forget)
        self.bridge = Bridge(lambda: self.client, self._forget_overview, digest_key)
        self.sites = UpdateSites(self.bridge, mirror)
        self._client: Client | None = None
        self._opening = threading.Lock()
        self._reading = threading.RLock()
        self._known: dict[str, Any] = {}
        self._greeted = False
        self._blocked: Obstacle | None = None

    def __enter__(self) -> Controller:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def read_early(self, known: Mapping[str, str]) -> None:
        """Start to read these items in the background. If Jenkins is away, that leaves no trace."""
        client = self.client  # Its imports are made on this thread.

        def allowed() -> bool:
            with self._reading:
                try:
                    return self._client is client and self.administer
                except JenkinsCmError:
                    self._client = None
                    client.close()
                    return False

        self.bridge.read_early(known, allowed)

    def abandon(self) -> None:
        """Close it, and let no thread that is still trying send another request."""
        self.forget()
        if client := self._client:
            client.abandon()

    def forget(self) -> None:
        """Drop cached reads, after something that may have changed anything."""
        self._forget_overview()
        self.bridge.forget()

    def _forget_overview(self) -> None:
        self._known = {}

    @property
    def client(self) -> Client:
        """The python-jenkins handle, for what `rest` does not offer."""
        with self._opening:
            if (client := self._client) is None:
                from jenkins_cm.controller.client import Client

                client = self._client = Client(self.connection, self._around_write)
            return client

    @contextmanager
    def _around_write(self, route: str) -> Iterator[None]:
        """Jenkins' pages change its memory first, and leave it so if the save then fails.

        The next run would find nothing to do, and the next restart would lose the change.
        """
        target = routes.target(route)
        try:
            yield
        except Refused as refusal:
            if refusal.status == 500 and target:
                with suppress(JenkinsCmError):
                    if self.administer:
                        self.bridge.call("reload", target=target)
            raise
        finally:
            self.bridge.forget(target or ANY_TARGET)

    @property
    def version(self) -> str:
        """Jenkins' version, or "unknown" if a proxy hides it from a login without Administer."""
        if version := self.client.version:
            return version
        overview = self.overview()
        return overview.version if overview else "unknown"

    @property
    def session(self) -> str | None:
        """Differs after each start of Jenkins. None if a proxy hides it."""
        return self.client.session_id

    @property
    def administer(self) -> bool:
        """Whether this login may use the script console, and so the bridge."""
        return self.overview() is not None

    def overview(self) -> Overview | None:
        """None without Administer. Cached until `forget`, which a write by the bridge calls."""
        with self._reading:
            known = self._known
            if "overview" not in known:
                known["overview"] = None if self._blocked else self._greet()
            overview: Overview | None = known["overview"]
            return overview

    def _greet(self) -> Overview | None:
        try:
            overview = _overview(hello := self.bridge.call("hello"))
        except Forbidden:
            return None
        except (Blocked, NotFound, Dropped) as error:
            # Some sites have their proxy hide the console, even from administrators.
            if self._greeted:
                raise
            cause = error.cause
            if isinstance(error, NotFound):
                cause = "a proxy in front of Jenkins answers 404 to POST /scriptText"
            self._blocked = Obstacle(cause, error.advice or "let it through there", by_proxy=True)
            return None
        self._greeted = True
        self.sites.hear(hello["advisories"])
        return overview

    @property
    def obstacle(self) -> Obstacle:
        """For messages, where `administer` is false."""
        who = f"'{self.connection.username}'" if self.connection.has_login else "anonymous"
        return self._blocked or Obstacle(
            f"{who} is missing the Overall/Administer permission", "grant it, or use another login"
        )

    def plugins(self) -> Mapping[str, Plugin] | None:
        """The installed plugins by short name, or None if this login may not list them."""
        if overview := self.overview():
            return overview.plugins
        with self._reading:
            known = self._known
            if "plugins" not in known:
                known["plugins"] = self._plugins_by_rest()
            plugins: Mapping[str, Plugin] | None = known["plugins"]
            return plugins

    def require_administer(self, why: str) -> Overview:
        """`why` is what needs it, such as "managing users"."""
        if overview := self.overview():
            return overview
        raise ResourceError(f"{why} needs the script console, and {self.obstacle}")

    def require_plugin(self, name: str, why: str) -> None:
        """Passes if the plugin runs, and also if this login cannot tell."""
        plugins = self.plugins()
        if plugins is None or (name in plugins and plugins[name].active):
            return
        if name not in plugins:
            state = f"is not installed; install it, or declare `plugin: {name}`"
        elif plugins[name].enabled:
            state = "is not running yet; restart Jenkins"
        else:
            state = "is disabled; enable it and restart Jenkins"
        raise NotReady(
            f"{why} needs the plugin '{name}', which {state}", needs=[f"plugin:{name}", "plugin:*"]
        )

    def _plugins_by_rest(self) -> dict[str, Plugin] | None:
        try:
            listing = self.rest.get_json(
                "pluginManager/", "plugins[shortName,version,active,enabled]"
            )
        except (Forbidden, Blocked):
            return None
        return _plugins(listing.get("plugins", []), "shortName") if listing else None


def _plugins(entries: list[dict[str, Any]], name: str) -> dict[str, Plugin]:
    return {
        entry[name]: Plugin(entry[name], entry["version"], entry["active"], entry["enabled"])
        for entry in entries
    }


def _overview(hello: Any) -> Overview:
    try:
        lifecycle = hello["lifecycle"]
        return Overview(
            version=hello["version"],
            user=hello["user"],
            groups=tuple(hello["groups"]),
            url=hello["url"],
            quieting_down=hello["quieting_down"],
            num_executors=hello["num_executors"],
            agent_port=hello["agent_port"],
            agent_port_enforced=hello["agent_port_enforced"],
            agent_port_open=hello["agent_port_open"],
            realm=hello["realm"]["class"],
            authorization=hello["authorization"]["class"],
            security_plugins=tuple(hello["security_plugins"]),
            security_needs=dict(hello["security_plugins"]),
            restart_may_stop=bool(lifecycle["exits"] and not lifecycle["supervisor"]),
            casc=Casc(**hello["casc"]) if hello["casc"] else None,
            names_restricted=hello["names_restricted"],
            plugins=_plugins(hello["plugins"], "name"),
        )
    except (KeyError, TypeError, ValueError):
        raise Garbled("the bridge's greeting is malformed", "run again") from None
