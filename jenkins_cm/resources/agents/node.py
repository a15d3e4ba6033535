"""A permanent agent."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, merge
from jenkins_cm.config_xml.editing import drop, put, text_at
from jenkins_cm.controller import routes
from jenkins_cm.controller.versions import is_before
from jenkins_cm.errors import ResourceError, suggestion
from jenkins_cm.resources.agents import environment, launchers, offline
from jenkins_cm.resources.agents.launchers import FIELDS, HOST_KEY_CHECKS, LAUNCHERS
from jenkins_cm.resources.base import Drift, Outcome
from jenkins_cm.resources.declared import Declared, Link
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.needed_plugins import require_plugin
from jenkins_cm.resources.providers.xml.by_class import XmlAttributesOrClass
from jenkins_cm.resources.providers.xml.declaration import LiveConfig
from jenkins_cm.resources.security.own_access import OwnAccess
from jenkins_cm.resources.turn import Export, Turn
from jenkins_cm.resources.undo import Kept, Undo
from jenkins_cm.resources.values.pulling import Entry, by_changes
from jenkins_cm.resources.values.shorthand import Labels, label_set
from jenkins_cm.resources.values.variables import check_distinct

_OWN = {**FIELDS, "ssh": [*FIELDS["ssh"], "host_key"]}
_USUAL = {
    "executors": 1,
    "mode": "normal",
    "launcher": "inbound",
    "retention": "always",
    "port": 22,
    "host_key": "known_hosts",
}


class Node(XmlAttributesOrClass):
    """A permanent agent, either inbound or started over SSH.

    Declare it with attributes, with `kind` and `arguments`, or with its XML. An attribute or
    argument that you omit keeps its live value. With `strict`, it is reset to its default instead.

    An agent that someone took offline stays offline unless you set `offline`, even with `strict`.
    A node is applied after the credentials that it names.
    """

    family = bridge_kind = "node"
    heading = "Nodes"
    prunable = True
    base_class = "hudson.model.Node"
    root_tag = "slave"
    of_any_class = ("description", "labels", "executors", "mode", "environment")
    beside_the_xml = (*offline.PATHS, "secret_fact")
    static_attributes = ("credentials_id", "secret_fact")
    permissions = (
        "Agent/Create, Configure and Delete. `offline` and `secret_fact` need Agent/Connect and "
        "Disconnect"
    )
    example = """\
- node: linux-1
  remote_directory: /srv/agent
  labels: [linux, docker]
  executors: 4
  environment: {LANG: C.UTF-8}
  secret_fact: linux_1_secret
- node: mac-1
  remote_directory: /Users/jenkins
  host: mac-1.example.org
  credentials_id: agent-key
"""

    description: str | None = Field(None, description="The description on the agent's page.")
    remote_directory: str | None = Field(
        None,
        description="The folder on the agent that holds its workspaces. Required to create the "
        "node.",
    )
    labels: Labels | None = Field(None, description="The complete list of labels, in any order.")
    executors: int | None = Field(
        None, ge=1, lt=2**31, description="The number of executors. Default for a new node: 1."
    )
    mode: Literal["normal", "exclusive"] | None = Field(
        None,
        description="With `exclusive`, the agent runs only jobs that ask for one of its labels.",
    )
    environment: dict[str, str | None] | None = Field(
        None,
        description="The complete set of environment variables. A variable that is null keeps its "
        "live value.",
    )
    launcher: Literal["inbound", "ssh"] | None = Field(
        None,
        description="How the agent is started. If omitted, it is inferred from the attributes "
        "below. Default for a new node: `inbound`.",
    )
    websocket: bool | None = Field(
        None, description="For an inbound agent: connect over WebSocket instead of the TCP port."
    )
    tunnel: str | None = Field(
        None, description="For an inbound agent: another `host:port` to connect to."
    )
    host: str | None = Field(
        None, description="For SSH: the host to connect to. Needs the plugin `ssh-slaves`."
    )
    port: int | None = Field(
        None, ge=1, le=65535, description="For SSH: the port. Default for a new launcher: 22."
    )
    credentials_id: str | None = Field(
        None, description="For SSH: the id of a credential in the system store."
    )
    host_key: str | None = Field(
        None,
        description="For SSH: how to verify the host. Give its public key, or `known_hosts`, "
        "`first_seen`, `approved` (a person approves the key) or `unchecked`. Default for a new "
        "launcher: `known_hosts`.",
    )
    java_path: str | None = Field(
        None, description="For SSH: the path of the `java` that starts the agent."
    )
    jvm_options: str | None = Field(None, description="For SSH: the JVM options of the agent.")
    retention: Literal["always", "demand"] | None = Field(
        None, description="Whether the agent is kept online or started on demand."
    )
    in_demand_delay: int | None = Field(
        None,
        ge=0,
        lt=2**31,
        description="For `retention: demand`: how many minutes a build waits before the agent is "
        "started.",
    )
    idle_delay: int | None = Field(
        None,
        ge=1,
        lt=2**31,
        description="For `retention: demand`: how many minutes the agent is idle before it is "
        "stopped.",
    )
    offline: bool | None = Field(
        None,
        description="Whether the agent is marked offline. An offline agent takes no new builds.",
    )
    offline_reason: str | None = Field(
        None, description="With `offline: true`: the reason shown on the agent's page."
    )
    secret_fact: str | None = Field(
        None,
        pattern=r"^[^\W\d]\w*$",
        description="For an inbound agent: store its connection secret in a fact with this name. "
        "Any value made from that fact is treated as a secret.",
    )

    @field_validator("name")
    @classmethod
    def _allowed(cls, name: str) -> str:
        if name.strip() in ("(built-in)", "(master)"):
            raise ValueError("the built-in node is set by `num_executors` and `setting: jenkins`")
        if "/" in name:
            raise ValueError("Jenkins does not allow '/' in the name of a node")
        return paths.checked(name, "node")

    @field_validator("environment")
    @classmethod
    def _distinct(cls, variables: dict[str, str | None]) -> dict[str, str | None]:
        check_distinct(variables)
        return variables

    @field_validator("host_key")
    @classmethod
    def _a_key(cls, text: str) -> str:
        if text in HOST_KEY_CHECKS:
            return text
        # As in a .pub file or a line of ssh-keyscan: the host and the comment are dropped.
        if found := re.search(r"(?:^|\s)((?:ssh|ecdsa|sk)-\S+)\s+([\w+/]+=*)(?:\s|$)", text):
            return f"{found[1]} {base64.b64encode(base64.b64decode(found[2])).decode()}"
        advice = suggestion(text, HOST_KEY_CHECKS)
        raise ValueError(f"expected a public key, or one of {', '.join(HOST_KEY_CHECKS)}{advice}")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._choice(self.launcher, "inbound", "ssh")
        self._choice(self.retention, "always", "demand")
        if self.offline_reason is not None and not self.offline:
            raise ValueError("'offline_reason' needs 'offline: true'")
        if self.secret_fact and self.ensure == "absent":
            raise ValueError("an absent node has no secret; remove 'secret_fact'")
        return self

    def _given(self, choice: str) -> dict[str, Any]:
        return {name: v for name in _OWN[choice] if (v := getattr(self, name)) is not None}

    def _choice(self, declared: str | None, *choices: str) -> str | None:
        """The launcher or retention that is declared, or that its attributes imply."""
        for choice in choices:
            if given := self._given(choice):
                if declared not in (None, choice):
                    raise ValueError(
                        f"'{next(iter(given))}' is for {choice}, and not for {declared}"
                    )
                declared = choice
        return declared

    @classmethod
    def key(cls, name: str) -> str:
        return name.strip()

    @classmethod
    def saved_in(cls, declared: Declared) -> Iterable[str]:
        return [f"node:{cls.key(declared.name)}"]

    @classmethod
    def links(cls, declared: Declared) -> Iterable[Link]:
        if declared.absent:
            return ()
        if identifier := declared.text("credentials_id"):
            return [Link("needs", "credentials", f"/{identifier}")]
        unread = any(map(declared.values.get, ("config", "config_file", "arguments")))
        return [Link("after", "credentials")] if unread else ()

    @classmethod
    def casc_keys(cls, declared: Declared) -> list[str]:
        return ["jenkins.nodes"]

    @classmethod
    def sets(cls, declared: Declared) -> str | None:
        return declared.text("secret_fact")

    @classmethod
    def route(cls, name: str) -> str:
        return routes.node(name)

    @classmethod
    def described(cls, root: Element) -> dict[str, Any]:
        return {
            "description": text_at(root, "description"),
            "remote_directory": text_at(root, "remoteFS"),
            "labels": label_set(text_at(root, "label")),
            "executors": int(text_at(root, "numExecutors") or 0),
            "mode": text_at(root, "mode").lower(),
            "environment": environment.variables(root),
            **launchers.described(root),
        }

    def edit(self, root: Element) -> None:
        new = root.find("name") is None
        put(root, "description", self.description)
        put(root, "remoteFS", self.remote_directory)
        put(root, "numExecutors", self.executors)
        put(root, "mode", self.mode and self.mode.upper())
        if self.labels is not None:
            put(root, "label", " ".join(self.labels).strip())
        if name := self._choice(self.retention, "always", "demand") or (new and "always"):
            launchers.set_retention(root, name, self._given(name))
        if name := self._choice(self.launcher, "inbound", "ssh") or (new and "inbound"):
            launchers.set_launcher(root, name, self._given(name))
        if self.environment is not None:
            environment.set_variables(root, self.environment)
        if new and not self.remote_directory:
            raise ResourceError(
                f"a {'strict' if self.strict else 'new'} node needs `remote_directory`"
            )
        if name == "ssh" and not text_at(root, "launcher/host"):
            raise ResourceError("a node that is started over SSH needs `host`")

    def blank(self, live: Element) -> Element:
        root = super().blank(live)
        if self.environment:  # For those that are null.
            environment.set_variables(root, {**environment.variables(live)})
        return root

    def complete(self, root: Element, live: Element | None) -> None:
        """Jenkins makes a new node of what is posted: under that name, and online."""
        put(root, "name", self.name)
        # Left out, these would be 0 and null, and a node with no executors has no page.
        put(root, "numExecutors", None, 1)
        put(root, "mode", None, "NORMAL")
        label = "" if live is None else text_at(live, "label")
        if label_set(label) == label_set(text_at(root, "label")):
            put(root, "label", label)
        drop(root, offline.TAG)
        if live is not None and (cause := live.find(offline.TAG)) is not None:
            root.insert(0, deepcopy(cause))

    def check_xml(self, root: Element) -> None:
        if root.tag != self.root_tag and "." not in str(root.tag):
            raise ResourceError(f"<{root.tag}> is not a node; a permanent agent is <slave>")
        if not re.fullmatch(r"\+?0*[1-9]\d{0,8}", text_at(root, "numExecutors") or "1", re.ASCII):
            raise ResourceError("a node needs at least one executor; fix <numExecutors>")

    def require(self, turn: Turn, wanted: Element, live: Element | None) -> None:
        if not turn.jenkins.administer:
            kept = wanted if live is None else merge(wanted, live, ignore=self.ignore, keep=False)
            OwnAccess.of(turn).check_node(kept, live)
        unusual = live is None and wanted.tag != self.root_tag
        if unusual and is_before(turn.jenkins.version, "2.539"):
            raise ResourceError(
                f"before 2.539, Jenkins' API creates only permanent agents, not a {wanted.tag}; "
                "create it in the web UI, and jenkins-cm can then manage it"
            )
        if launchers.chosen(wanted, "launcher", LAUNCHERS) == "ssh":
            require_plugin(turn, "ssh-slaves", "a node that is started over SSH")

    def drift(self, turn: Turn, live: LiveConfig | None) -> Drift | None:
        drift = super().drift(turn, live)
        if self.ensure == "present" and (marks := self._marks(live)):
            drift = drift or Drift("update", live=live)
            return replace(drift, changes=[*drift.changes, *marks])
        return drift

    def _marks(self, live: LiveConfig | None) -> list[Change]:
        if self.offline is None:
            return []
        return offline.changes(live.parsed() if live else None, self.offline, self.offline_reason)

    def inspect(self, turn: Turn) -> Drift | None:
        if (drift := super().inspect(turn)) is None:
            self._publish_secret(turn)
        return drift

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        outcome, in_xml = Outcome(), [c for c in drift.changes if c.path not in offline.PATHS]
        if in_xml or drift.action != "update":
            unmarked = self.model_copy(update=dict.fromkeys(offline.PATHS))
            outcome = XmlAttributesOrClass.correct(unmarked, turn, replace(drift, changes=in_xml))
        if len(in_xml) < len(drift.changes):
            before = drift.live.parsed() if drift.live else None
            offline.mark(turn.jenkins, self.name, bool(self.offline), self.offline_reason, before)
            if left := self._marks(self.reread(turn)):
                raise self.still_drifted(Drift("update", left))
            outcome = Outcome()
        self._publish_secret(turn)
        return outcome

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        undo, paths = super().back_up(turn, drift, family), {each.path for each in drift.changes}
        if drift.action == "create" or (paths and paths.isdisjoint(offline.PATHS)):
            return undo
        marked, why = offline.state(drift.live.parsed())
        mark = {"offline": marked, "offline_reason": why if marked else None}
        only_the_mark = drift.action == "update" and paths <= set(offline.PATHS)
        return Undo([{**({family: self.name} if only_the_mark else undo.kept[0]), **mark}])

    def with_live(self, turn: Turn, source: Export, entry: Entry, live: LiveConfig) -> Entry:
        entry = by_changes(entry, self._marks(live), offline.PATHS)
        if entry.get("offline") is False:
            entry = {key: value for key, value in entry.items() if key != "offline_reason"}
        return super().with_live(turn, source, entry, live)

    @classmethod
    def state_of(cls, root: Element, kept: Kept) -> str:
        marked = offline.state(root) if kept.keys() & {"offline", "ensure"} else None
        return f"{marked} {super().state_of(root, kept)}"

    def _publish_secret(self, turn: Turn) -> None:
        if self.secret_fact:
            turn.conceal(secret := turn.jenkins.rest.agent_secret(self.name))
            turn.local.publish(self.secret_fact, secret, secret=True)

    def holdings(self, turn: Turn, live: Element) -> Iterable[Loss]:
        for build in dict.fromkeys(turn.jenkins.rest.running_builds(self.name)):
            name = f"{build[0]} #{build[1]}" if build else "of jobs that this login cannot see"
            yield Loss("running builds", name, active=True)

    def post_new(self, turn: Turn, xml: str) -> None:
        turn.jenkins.rest.create_node(self.name, xml)

    @classmethod
    def live_names(cls, source: Export) -> Iterable[str]:
        """Not a cloud's agents, which have classes of their own and come and go."""
        source.jenkins.require_administer("exporting nodes")
        nodes = source.jenkins.bridge.call("list", kind="nodes")
        for java_class in sorted({node["class"] for node in nodes} - {"hudson.slaves.DumbSlave"}):
            source.warn(f"nodes of the class {java_class} are left out, as a plugin makes them")
        return [node["name"] for node in nodes if node["class"] == "hudson.slaves.DumbSlave"]

    @classmethod
    def entry(cls, source: Export, name: str, live: Element) -> dict[str, Any] | None:
        if offline.state(live)[0]:
            source.warn(
                f"node:{name} is marked offline, which is not exported; add `offline: true`"
            )
        return super().entry(source, name, live)

    @classmethod
    def as_attributes(cls, name: str, live: Element) -> dict[str, Any] | None:
        return {k: v for k, v in cls.described(live).items() if v and v != _USUAL.get(k)}
