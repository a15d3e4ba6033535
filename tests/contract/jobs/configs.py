"""Configs, logins and fixtures for the tests of jobs."""

import json
from xml.sax.saxutils import escape

import pytest

from tests.contract.target import SandboxTarget
from tests.workspace import Workspace

FOLDER_TAG = "com.cloudbees.hudson.plugins.folder.Folder"
MULTIBRANCH_TAG = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
SEEDER = [
    "Overall/Read",
    *(f"Job/{verb}" for verb in ("Read", "Configure", "Create", "Delete", "Move")),
]
PASSWORD = "//hudson.model.PasswordParameterDefinition[name='KEY']/defaultValue"
MISSING_STEP = '<org.example.Step plugin="no-such-plugin@1"><a>1</a></org.example.Step>'


def shell(*commands):
    return "".join(
        f"<hudson.tasks.Shell><command>{escape(command)}</command></hudson.tasks.Shell>"
        for command in commands
    )


def project(description="one", builders=None, more=""):
    builders = shell("make") if builders is None else builders
    return (
        f"<project><description>{description}</description>{more}"
        f"<builders>{builders}</builders></project>"
    )


def folder(description="a folder"):
    return f"<{FOLDER_TAG}><description>{description}</description></{FOLDER_TAG}>"


def pipeline(script="echo 1", sandbox="true", more=""):
    return (
        f"<flow-definition>{more}"
        '<definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition">'
        f"<script>{escape(script)}</script><sandbox>{sandbox}</sandbox>"
        "</definition></flow-definition>"
    )


def multibranch(description="one"):
    return (
        f"<{MULTIBRANCH_TAG}><description>{description}</description>"
        '<sources class="jenkins.branch.MultiBranchProject$BranchSourceList"><data>'
        '<jenkins.branch.BranchSource><source class="jenkins.plugins.git.GitSCMSource">'
        "<remote>/no/such/repository</remote></source></jenkins.branch.BranchSource></data>"
        f'<owner class="{MULTIBRANCH_TAG}" reference="../.."/></sources>'
        '<factory class="org.jenkinsci.plugins.workflow.multibranch.WorkflowBranchProjectFactory">'
        f'<owner class="{MULTIBRANCH_TAG}" reference="../.."/>'
        f"<scriptPath>Jenkinsfile</scriptPath></factory></{MULTIBRANCH_TAG}>"
    )


def parameter(kind="String", name="KEY", default=""):
    tag = f"hudson.model.{kind}ParameterDefinition"
    return (
        "<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>"
        f"<{tag}><name>{name}</name><defaultValue>{default}</defaultValue></{tag}>"
        "</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>"
    )


def job(name, config=None, **attributes):
    """One entry of `resources`."""
    entry = {"job": name, **({"config": config} if config else {}), **attributes}
    return "- " + json.dumps(entry, ensure_ascii=False)


def paths_of(entry):
    return [change["path"] for change in entry["changes"]]


def log_in(workspace, jenkins, name, permissions):
    token = jenkins.add_login(name, permissions)
    workspace.env |= {"JENKINS_USER_ID": name, "JENKINS_API_TOKEN": token}
    return workspace


def assert_quiet_with_and_without_state(workspace):
    workspace.assert_quiet()
    workspace.forget_state()
    workspace.assert_quiet()


@pytest.fixture
def admin(jenkins, tmp_path):
    return Workspace(tmp_path / "admin", jenkins)


@pytest.fixture
def seeder(jenkins, tmp_path):
    """A login that may only manage jobs."""
    return log_in(Workspace(tmp_path / "seeder", jenkins), jenkins, "seeder", SEEDER)


@pytest.fixture(params=["admin", "seeder"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def old_jenkins(tmp_path):
    """A controller whose GET gives a config as it was posted."""
    target = SandboxTarget(tmp_path / "old-home", version="2.541.1")
    yield target
    target.close()
