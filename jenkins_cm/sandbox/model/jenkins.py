"""One running controller: all that is read from the home when it starts."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from jenkins_cm.sandbox.home import Home
from jenkins_cm.sandbox.model.builds import Queue
from jenkins_cm.sandbox.model.cipher import Cipher
from jenkins_cm.sandbox.model.items import Items, good_name
from jenkins_cm.sandbox.model.plugins import Plugins, version_key
from jenkins_cm.sandbox.model.sessions import Sessions
from jenkins_cm.sandbox.model.shelf import Shelf
from jenkins_cm.sandbox.model.users import Users
from jenkins_cm.sandbox.xstream.loading import Loader
from jenkins_cm.sandbox.xstream.markup import Node

ScriptOutcome = str | Mapping[str, Any]
"""What a script prints, or any of its `output`, `result`, `error` and `timed_out`."""
ScriptAnswer = ScriptOutcome | Callable[[Any], ScriptOutcome]


class Jenkins:
    def __init__(
        self,
        home: Home,
        version: str,
        plugins: Iterable[str] | None,
        scripts: Mapping[str, ScriptAnswer],
        taken_ports: Container[int],
        starting_for: float = 0,
    ) -> None:
        self.home = home
        self.version = version
        self.scripts = scripts
        self.boot_id = secrets.token_hex(4)
        self.quieting_down = False
        self.restart_requested = False
        self.uploads: dict[str, str] = {}
        """What the bridge has been sent in parts, and has not yet run."""
        if home.read("key") is None:
            home.write("key", secrets.token_hex(32))
        self.cipher = Cipher(bytes.fromhex(home.read("key")))
        self.sessions = Sessions()
        self.plugins = Plugins(home, version, plugins)
        self.users = Users(home, lambda: self.id_strategy().endswith("$CaseSensitive"))
        self.settings = Shelf(self, "settings")
        """The controller's own configuration and each descriptor's, by root element."""
        self.nodes = Shelf(self, "nodes")
        self.items = Items(self)
        self.queue = Queue(self)
        self.taken_ports = taken_ports
        self.open_agent_port()
        self.ready_at = time.monotonic() + starting_for

    @property
    def serves_from_memory(self) -> bool:
        """Whether a GET of `config.xml` writes the item afresh, as it does since SECURITY-3744."""
        key = version_key(self.version)
        return key >= (2, 568) or (key[:2] == (2, 555) and key >= (2, 555, 3))

    def load(self, node: Node, role: str | None = None, *, attached: bool = True) -> Node:
        return Loader(self.plugins.provider, self.cipher, attached).load(node, role)

    def replace_node(self, old_name: str, posted: Node) -> None:
        """It is replaced whole: it may change its name, and it forgets that it was offline."""
        node = self.load(posted, "node")
        name = good_name(node.value("name") or "")
        self.nodes.put(name, node)
        if name != old_name:
            self.nodes.delete(old_name)

    def setting(self, tag: str) -> Node:
        """A global configuration, with its defaults if it was never saved. Not to be edited."""
        return self.settings.get(tag) or self.settings.assume(tag, Node(tag))

    @property
    def config(self) -> Node:
        return self.setting("hudson")

    def id_strategy(self, tag: str = "userIdStrategy") -> str:
        """The class that tells the realm's users, or its groups, apart."""
        realm = self.config.child("securityRealm")
        if realm.attributes.get("class", "").endswith(".PAMSecurityRealm"):
            return "jenkins.model.IdStrategy$CaseSensitive"
        own = realm.find(tag)
        default = "jenkins.model.IdStrategy$CaseInsensitive"
        return default if own is None else own.attributes.get("class", default)

    def open_agent_port(self) -> None:
        """Nothing really listens. As in Jenkins, a port that is taken is no error."""
        port = int(self.config.value("slaveAgentPort") or 0)
        self.agent_port_open = port != -1 and port not in self.taken_ports

    def configure(self, *fields: Node) -> None:
        config = self.config.copy()
        for each in fields:
            config.put(each)
        self.settings.put("hudson", config)
