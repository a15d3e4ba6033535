"""Only a plugin that will run excuses what needs one. The sandbox can do without its plugins."""

from contextlib import closing

import pytest

from tests.contract.jobs.configs import project
from tests.contract.target import SandboxTarget
from tests.workspace import Workspace

ALLOWED = "controller: {allow_restart: true}"
MAILER = "- {setting: mailer, values: {smtpHost: smtp.example.org}}"
STAMPED = "<buildWrappers><hudson.plugins.timestamper.TimestamperBuildWrapper/></buildWrappers>"
JOB = f"- {{job: app, config: '{project(more=STAMPED)}'}}"


@pytest.fixture
def bare(tmp_path):
    with closing(SandboxTarget(tmp_path / "controller", plugins=["structs"])) as jenkins:
        yield Workspace(tmp_path, jenkins)


@pytest.mark.parametrize("plugin", ["mailer", "ldap"])
def test_a_plugin_brings_itself_and_what_it_needs(bare, plugin):
    bare.declare(f"- plugin: {plugin}", MAILER)
    assert f"assuming that plugin:{plugin} " in bare.plan()["setting:mailer"]["message"]
    bare.converge()


@pytest.mark.parametrize("plugin", ["- plugin: variant", "- {plugin: mailer, enable: false}"])
def test_it_brings_no_other_plugin_and_nothing_while_disabled(bare, plugin):
    bare.declare(plugin, MAILER)
    assert bare.plan().having("failed") == bare.apply().having("failed") == ["setting:mailer"]


@pytest.mark.parametrize(("top", "failed"), [("", ["setting:mailer"]), (ALLOWED, [])])
def test_one_that_waits_for_a_restart_counts_only_if_that_is_allowed(bare, top, failed):
    bare.declare("- {plugin: mailer, enable: false}")
    bare.converge()
    bare.jenkins.restart()
    bare.declare("- {plugin: mailer, enable: true}", MAILER, top=top)
    assert bare.plan().having("failed") == bare.apply().having("failed") == failed


def test_a_plugin_brings_no_folder(bare):
    bare.declare(
        "- plugin: plain-credentials",
        "- {credentials: a, store: Taem, kind: secret_text, secret: long-enough}",
    )
    assert "there is no folder 'Taem'" in bare.plan()["credentials:a"]["message"]
    assert bare.plan().having("failed") == bare.apply().having("failed") == ["credentials:a"]


@pytest.mark.parametrize(
    ("plugin", "entry", "ref"),
    [("mailer", MAILER, "setting:mailer"), ("timestamper", JOB, "job:app")],
)
def test_what_needs_a_plugin_that_the_restart_stops_is_refused(bare, plugin, entry, ref):
    bare.settle(f"- plugin: {plugin}", entry)
    bare.declare(f"- {{plugin: {plugin}, ensure: absent}}", entry, top=ALLOWED)
    assert f"the plugin '{plugin}', which this run's restart would" in bare.plan()[ref]["message"]
    assert bare.apply().having("failed") == [ref]
