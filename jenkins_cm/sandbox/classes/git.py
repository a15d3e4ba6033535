"""The Git plugin."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    LIST,
    MAYBE_INT,
    MAYBE_LIST,
    OBJECT,
    TEXT,
    JavaClass,
    many,
    number,
)

_GIT = "hudson.plugins.git"
_EXTENSION = f"{_GIT}.extensions.impl"
_TRAITS = "jenkins.plugins.git.traits"
_CLEAN = {"deleteUntrackedNestedRepositories": FLAG}
# Settings that were fields of the SCM before it had extensions.
_OLD_SWITCHES = {
    "pruneBranches": "PruneStaleBranch",
    "wipeOutWorkspace": "WipeWorkspace",
    "authorOrCommitter": "AuthorInChangelog",
    "ignoreNotifyCommit": "IgnoreNotifyCommit",
    "clean": "CleanCheckout",
}


def _migrate_scm(scm: Node) -> None:
    if scm.value("configVersion") in (None, "0"):
        for branch in scm.all("branches/*"):
            branch.put(Node("name", (branch.value("name") or "").replace("*", "**")))
    extensions = scm.child("extensions")
    for switch, extension in _OLD_SWITCHES.items():
        if scm.value(switch) == "true":
            extensions.child(f"{_EXTENSION}.{extension}")
    if directory := scm.value("relativeTargetDir"):
        extension_node = extensions.child(f"{_EXTENSION}.RelativeTargetDirectory")
        extension_node.put(Node("relativeTargetDir", directory))


def _no_traits(source: Node) -> None:
    """Only a source that is loaded without traits is taken for an old one, and given a default."""
    source.child("traits")


CLASSES = [
    JavaClass(
        f"{_GIT}.GitSCM",
        {
            "configVersion": number(0),
            "userRemoteConfigs": many(f"{_GIT}.UserRemoteConfig"),
            "branches": many(f"{_GIT}.BranchSpec"),
            "doGenerateSubmoduleConfigurations": FLAG,
            "gitTool": TEXT,
            "browser": OBJECT,
            "submoduleCfg": MAYBE_LIST,
            "extensions": LIST,
        },
        migrate=_migrate_scm,
    ),
    JavaClass(
        f"{_GIT}.UserRemoteConfig",
        {"name": TEXT, "refspec": TEXT, "url": TEXT, "credentialsId": TEXT},
    ),
    JavaClass(f"{_GIT}.BranchSpec", {"name": TEXT}),
    JavaClass(
        f"{_GIT}.GitPublisher",
        {
            "configVersion": MAYBE_INT,
            "pushMerge": FLAG,
            "pushOnlyIfSuccess": FLAG,
            "forcePush": FLAG,
            "tagsToPush": MAYBE_LIST,
            "branchesToPush": MAYBE_LIST,
            "notesToPush": MAYBE_LIST,
        },
    ),
    JavaClass(
        f"{_GIT}.GitPublisher$TagToPush",
        {
            "targetRepoName": TEXT,
            "tagName": TEXT,
            "tagMessage": TEXT,
            "createTag": FLAG,
            "updateTag": FLAG,
        },
    ),
    JavaClass(f"{_EXTENSION}.CleanBeforeCheckout", _CLEAN),
    JavaClass(f"{_EXTENSION}.CleanCheckout", _CLEAN),
    JavaClass(
        f"{_EXTENSION}.CloneOption",
        {
            "shallow": FLAG,
            "noTags": FLAG,
            "reference": TEXT,
            "timeout": MAYBE_INT,
            "depth": MAYBE_INT,
            "honorRefspec": FLAG,
        },
    ),
    JavaClass(
        f"{_EXTENSION}.SubmoduleOption",
        {
            "disableSubmodules": FLAG,
            "recursiveSubmodules": FLAG,
            "trackingSubmodules": FLAG,
            "reference": TEXT,
            "parentCredentials": FLAG,
            "timeout": MAYBE_INT,
            "shallow": FLAG,
            "depth": MAYBE_INT,
            "threads": MAYBE_INT,
        },
    ),
    JavaClass(f"{_EXTENSION}.PathRestriction", {"includedRegions": TEXT, "excludedRegions": TEXT}),
    JavaClass(
        "jenkins.plugins.git.GitSCMSource",
        {
            "id": TEXT,
            "remote": TEXT,
            "credentialsId": TEXT,
            "traits": many(default=f"<{_TRAITS}.BranchDiscoveryTrait/>"),
        },
        construct=_no_traits,
        getters=lambda source: source.children.append(Node("id", "")),
    ),
    JavaClass(f"{_TRAITS}.BranchDiscoveryTrait"),
    JavaClass(f"{_TRAITS}.TagDiscoveryTrait"),
]
