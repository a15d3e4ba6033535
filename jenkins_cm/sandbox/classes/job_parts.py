"""What stands inside a job: steps, publishers, triggers, parameters and properties."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    INT,
    LIST,
    MAYBE_FLAG,
    MAYBE_INT,
    MAYBE_LIST,
    OBJECT,
    SECRET,
    TEXT,
    TRUE,
    JavaClass,
    one,
)

_COMMAND = {"command": TEXT, "configuredLocalRules": LIST, "unstableReturn": MAYBE_INT}
_PARAMETER = {"name": TEXT, "description": TEXT}
_STRING = _PARAMETER | {"defaultValue": TEXT, "trim": FLAG}
_RESULT = one("hudson.model.Result")
_RESULTS = {
    "SUCCESS": "BLUE",
    "UNSTABLE": "YELLOW",
    "FAILURE": "RED",
    "NOT_BUILT": "NOTBUILT",
    "ABORTED": "ABORTED",
}


def _resolve_result(result: Node) -> None:
    """A result is one of five constants, found by its ordinal alone."""
    ordinals = [str(ordinal) for ordinal in range(len(_RESULTS))]
    given = result.value("ordinal") or "0"
    ordinal = ordinals.index(given) if given in ordinals else 2
    name = list(_RESULTS)[ordinal]
    result.children = [
        Node("name", name),
        Node("ordinal", str(ordinal)),
        Node("color", _RESULTS[name]),
        Node("completeBuild", str(ordinal < 3)),
    ]


def _unix_line_ends(shell: Node) -> None:
    if command := shell.find("command"):
        command.text = (command.text or "").replace("\r\n", "\n")


def _windows_line_ends(batch: Node) -> None:
    if command := batch.find("command"):
        command.text = (command.text or "").replace("\r\n", "\n").replace("\n", "\r\n")


def _check_schedule(trigger: Node) -> None:
    """A trigger whose schedule does not parse is dropped, like a missing plugin's."""
    for line in (trigger.value("spec") or "").splitlines():
        if not re.fullmatch(r"|#.*|TZ=.+|@[a-z]+|[-\dH*/,()]+(\s+[-\dH*/,()]+){4}", line.strip()):
            trigger.remove("spec")


CLASSES = [
    JavaClass("hudson.scm.NullSCM"),
    JavaClass(
        "hudson.model.Result",
        {"name": TEXT, "ordinal": INT, "color": TEXT, "completeBuild": FLAG},
        migrate=_resolve_result,
    ),
    JavaClass("hudson.tasks.Shell", _COMMAND, migrate=_unix_line_ends),
    JavaClass("hudson.tasks.BatchFile", _COMMAND, migrate=_windows_line_ends),
    JavaClass(
        "hudson.tasks.junit.JUnitResultArchiver",
        {
            "testResults": TEXT,
            "stdioRetention": TEXT,
            "keepProperties": FLAG,
            "keepTestNames": FLAG,
            "testDataPublishers": MAYBE_LIST,
            "healthScaleFactor": TEXT,
            "allowEmptyResults": FLAG,
            "skipPublishingChecks": FLAG,
            "checksName": TEXT,
            "skipMarkingBuildUnstable": FLAG,
            "skipOldReports": FLAG,
        },
    ),
    JavaClass(
        "hudson.tasks.Maven",
        {
            "targets": TEXT,
            "mavenName": TEXT,
            "jvmOptions": TEXT,
            "pom": TEXT,
            "properties": TEXT,
            "usePrivateRepository": FLAG,
            "settings": OBJECT,
            "globalSettings": OBJECT,
            "injectBuildVariables": TRUE,
        },
    ),
    JavaClass(
        "hudson.tasks.ArtifactArchiver",
        {
            "artifacts": TEXT,
            "excludes": TEXT,
            "latestOnly": MAYBE_FLAG,
            "allowEmptyArchive": FLAG,
            "onlyIfSuccessful": FLAG,
            "fingerprint": FLAG,
            "defaultExcludes": TRUE,
            "caseSensitive": TRUE,
            "followSymlinks": TRUE,
        },
    ),
    JavaClass(
        "hudson.tasks.Fingerprinter",
        {
            "targets": TEXT,
            "excludes": TEXT,
            "defaultExcludes": TRUE,
            "caseSensitive": TRUE,
            "recordBuildArtifacts": MAYBE_FLAG,
        },
    ),
    JavaClass("hudson.tasks.BuildTrigger", {"childProjects": TEXT, "threshold": _RESULT}),
    JavaClass(
        "hudson.tasks.Mailer",
        {"recipients": TEXT, "dontNotifyEveryUnstableBuild": FLAG, "sendToIndividuals": FLAG},
    ),
    JavaClass(
        "hudson.tasks.LogRotator",
        {
            "daysToKeep": INT,
            "numToKeep": INT,
            "artifactDaysToKeep": MAYBE_INT,
            "artifactNumToKeep": MAYBE_INT,
            "removeLastBuild": FLAG,
        },
    ),
    JavaClass("jenkins.model.BuildDiscarderProperty", {"strategy": OBJECT}),
    JavaClass(
        "hudson.triggers.TimerTrigger", {"spec": TEXT}, migrate=_check_schedule, vital="spec"
    ),
    JavaClass(
        "hudson.triggers.SCMTrigger",
        {"spec": TEXT, "ignorePostCommitHooks": FLAG},
        migrate=_check_schedule,
        vital="spec",
    ),
    JavaClass(
        "jenkins.triggers.ReverseBuildTrigger",
        {"spec": TEXT, "upstreamProjects": TEXT, "threshold": _RESULT},
    ),
    JavaClass("hudson.model.ParametersDefinitionProperty", {"parameterDefinitions": LIST}),
    JavaClass("hudson.model.StringParameterDefinition", _STRING),
    JavaClass("hudson.model.TextParameterDefinition", _STRING),
    JavaClass("hudson.model.BooleanParameterDefinition", _PARAMETER | {"defaultValue": FLAG}),
    JavaClass("hudson.model.PasswordParameterDefinition", _PARAMETER | {"defaultValue": SECRET}),
    JavaClass("hudson.model.FileParameterDefinition", _PARAMETER),
    JavaClass(
        "hudson.model.ChoiceParameterDefinition",
        _PARAMETER | {"choices": FREE, "defaultValue": TEXT},
    ),
    JavaClass(
        "com.cloudbees.plugins.credentials.CredentialsParameterDefinition",
        _PARAMETER | {"defaultValue": TEXT, "credentialType": TEXT, "required": FLAG},
    ),
    *(
        JavaClass(f"hudson.matrix.{axis}", {"name": TEXT, "values": MAYBE_LIST})
        for axis in ("TextAxis", "LabelAxis", "LabelExpAxis", "JDKAxis")
    ),
]
