"""Agents, their launchers and their properties."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    INT,
    OBJECT,
    TEXT,
    TRUE,
    JavaClass,
    enum,
    many,
    number,
    one,
    text,
)

_SSH = "hudson.plugins.sshslaves"
_WORK_DIR = "jenkins.slaves.RemotingWorkDirSettings"
_ENVIRONMENT = "hudson.slaves.EnvironmentVariablesNodeProperty"
_COMPARATOR = "java.lang.String$CaseInsensitiveComparator"


def _variables(environment: Node) -> list[tuple[str, str]]:
    texts = [each.text or "" for each in environment.all("envVars/tree-map/string")]
    return list(zip(texts[::2], texts[1::2], strict=False))


def _store_variables(environment: Node, pairs: list[tuple[str, str]]) -> None:
    """`EnvVars` is a sorted map that ignores letter case, in Java's own serial form."""
    first = {name.lower(): name for name, _ in reversed(pairs)}
    ordered = sorted({n.lower(): (first[n.lower()], value) for n, value in pairs}.items())
    default = Node("default", children=[Node("comparator", attributes={"class": _COMPARATOR})])
    tree = Node("tree-map", children=[default, Node("int", str(len(ordered)))])
    tree.children += [Node("string", each) for _, pair in ordered for each in pair]
    serial = [Node("unserializable-parents"), tree]
    environment.put(Node("envVars", None, {"serialization": "custom"}, serial))


def _from_entries(environment: Node) -> None:
    entries = environment.all("env/*")
    pairs = [(each.value("key") or "", each.value("value") or "") for each in entries]
    _store_variables(environment, pairs)


def _to_entries(environment: Node) -> None:
    environment.child("env").children = [
        Node(f"{_ENVIRONMENT}_-Entry", children=[Node("key", name), Node("value", value)])
        for name, value in _variables(environment)
    ]


def _default_work_dir(launcher: Node, *, disabled: bool) -> None:
    if launcher.find("workDirSettings") is None:
        settings = [Node("disabled", str(disabled)), Node("internalDir", "remoting")]
        launcher.put(Node("workDirSettings", children=settings))


CLASSES = [
    JavaClass(
        "hudson.slaves.DumbSlave",
        {
            "temporaryOfflineCause": FREE,
            "name": TEXT,
            "description": TEXT,
            "remoteFS": TEXT,
            "numExecutors": INT,
            "mode": enum("NORMAL EXCLUSIVE"),
            "retentionStrategy": one("retention"),
            "launcher": one("launcher"),
            "label": text(""),
            "nodeProperties": many("node_property", ""),
        },
        alias="slave",
        construct=lambda agent: agent.fill(numExecutors="1", mode="NORMAL"),
        stored_as={"labelString": "label", "nodeDescription": "description"},
    ),
    JavaClass(
        "hudson.slaves.JNLPLauncher",
        {"tunnel": TEXT, "workDirSettings": one(_WORK_DIR), "webSocket": FLAG},
        construct=lambda launcher: _default_work_dir(launcher, disabled=False),
        migrate=lambda launcher: _default_work_dir(launcher, disabled=True),
    ),
    JavaClass(
        _WORK_DIR,
        {
            "disabled": FLAG,
            "workDirPath": TEXT,
            "internalDir": TEXT,
            "failIfWorkDirIsMissing": FLAG,
        },
    ),
    JavaClass(
        f"{_SSH}.SSHLauncher",
        {
            "host": TEXT,
            "port": INT,
            "credentialsId": TEXT,
            "jvmOptions": TEXT,
            "javaPath": TEXT,
            "prefixStartSlaveCmd": TEXT,
            "suffixStartSlaveCmd": TEXT,
            "launchTimeoutSeconds": number(60),
            "maxNumRetries": number(10),
            "retryWaitTime": number(15),
            "sshHostKeyVerificationStrategy": OBJECT,
            "tcpNoDelay": TRUE,
            "workDir": TEXT,
        },
    ),
    JavaClass(f"{_SSH}.verifiers.KnownHostsFileKeyVerificationStrategy"),
    JavaClass(f"{_SSH}.verifiers.NonVerifyingKeyVerificationStrategy"),
    JavaClass(
        f"{_SSH}.verifiers.ManuallyTrustedKeyVerificationStrategy",
        {"requireInitialManualTrust": FLAG},
    ),
    JavaClass(f"{_SSH}.verifiers.ManuallyProvidedKeyVerificationStrategy", {"key": FREE}),
    JavaClass("hudson.slaves.RetentionStrategy$Always"),
    JavaClass("hudson.slaves.RetentionStrategy$Demand", {"inDemandDelay": INT, "idleDelay": INT}),
    JavaClass(
        _ENVIRONMENT,
        {"envVars": FREE},
        transient={"env": many(f"{_ENVIRONMENT}$Entry")},
        construct=_from_entries,
        getters=_to_entries,
    ),
    JavaClass(f"{_ENVIRONMENT}$Entry", {"key": TEXT, "value": TEXT}),
]
