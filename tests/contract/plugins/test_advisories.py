"""The security warnings and deprecations of an update site, in each place that shows them."""

from contextlib import closing

import pytest

from jenkins_cm.report.prometheus import exposition
from jenkins_cm.run.options import Options
from jenkins_cm.watch.loop import Loop
from jenkins_cm.watch.settings import Settings
from tests.contract.connected import connect
from tests.recording.answers import listening

STRICT = "--fail-on-security-warning"


def advisories(run):
    keys = ("component", "version", "id", "state")
    return [tuple(each[key] for key in keys) for each in run.document["advisories"]]


@pytest.fixture
def warned(site, names):
    """The dependency has a warning, and the plugin that needs it is deprecated."""
    app, lib, _ = names
    site.publish(lib, "1.0")
    site.publish(app, "1.0", [f"{lib}:1.0"])
    site.warn("SECURITY-1", lib, "1[.].*")
    site.warn("SECURITY-2", app, "1")  # A pattern must match the whole version.
    site.deprecations[app] = {"url": f"{site.url}/notice"}
    return app, lib


def test_what_will_be_installed_and_what_is_are_warned_of(workspace, site, warned):
    app, lib = warned
    workspace.declare(f"- plugin: {app}")
    plan = workspace.plan()
    assert plan.exit_status == 2
    assert advisories(plan) == [
        (lib, "1.0", "SECURITY-1", "incoming"),
        (app, "1.0", None, "incoming"),
    ]
    assert workspace.plan(STRICT).exit_status == 1
    assert "SECURITY-1" in workspace.cli("lock", workspace.manifest).stdout
    installed = [(lib, "1.0", "SECURITY-1", "installed"), (app, "1.0", None, "installed")]
    assert advisories(workspace.converge()) == installed

    workspace.declare("- num_executors: 2")
    site.requests.clear()
    metrics = workspace.root / "run.prom"
    plan = workspace.plan("--report", f"prometheus={metrics}")
    assert (plan.exit_status, advisories(plan)) == (0, installed)
    assert 'jenkins_cm_security_warnings{controller="default"} 1.0' in metrics.read_text()
    assert 'jenkins_cm_deprecated_plugins{controller="default"} 1.0' in metrics.read_text()
    for command in ("plan", "doctor"):
        run = workspace.cli(command, workspace.manifest)
        assert run.exit_status == 0
        assert f"{lib} 1.0 has the security warning SECURITY-1: Stored XSS" in run.stdout
        assert f"{app} 1.0 is deprecated" in run.stdout
        assert f"see {site.url}/notice" in run.stdout
    assert site.requests == []


def test_watch_serves_them_and_they_cost_no_request(jenkins, workspace, warned, monkeypatch):
    workspace.settle(f"- plugin: {warned[0]}")
    assert workspace.cli("lock", workspace.manifest).exit_status == 0
    for name, value in workspace.env.items():
        monkeypatch.setenv(name, value)
    loop = Loop(workspace.manifest, Options(), Settings(noop=True))
    with listening() as calls, closing(loop):
        loop.cycle("start")
    assert [call["verb"] for call, _ in calls] == ["saved", "hello", "plugins"]
    assert 'id="SECURITY-1",kind="security"' in exposition(loop.status().metrics())


def test_the_plan_that_mends_it_passes_and_the_apply_only_after_the_restart(
    workspace, site, warned
):
    _, lib = warned
    workspace.settle(f"- plugin: {lib}")
    assert workspace.plan(STRICT).document["errors"] == [f"{STRICT}: SECURITY-1 ({lib})"]
    site.publish(lib, "2.0")
    assert workspace.cli("lock", workspace.manifest, "--upgrade").exit_status == 0
    plan = workspace.plan(STRICT)
    assert (plan.exit_status, advisories(plan)) == (2, [(lib, "1.0", "SECURITY-1", "outgoing")])
    assert workspace.apply(STRICT).exit_status == workspace.plan(STRICT).exit_status == 1


def test_a_warning_names_another_version_that_the_site_offers(jenkins, workspace, site, warned):
    _, lib = warned
    workspace.settle(f"- plugin: {lib}")
    assert "offers" not in workspace.cli("plan", workspace.manifest).stdout
    site.publish(lib, "2.0")
    connect(jenkins).sites.renew()
    site.requests.clear()
    for command in ("plan", "doctor"):
        assert "(the update site offers 2.0)" in workspace.cli(command, workspace.manifest).stdout
    assert [each["offered"] for each in workspace.plan().document["advisories"]] == ["2.0"]
    assert site.requests == []


def test_a_deprecation_or_an_ignored_warning_fails_nothing(jenkins, workspace, warned):
    app, _ = warned
    setting = "- {setting: updateSiteWarningsConfiguration, values: {ignoredWarnings: [%s]}}"
    workspace.declare(f"- plugin: {app}", setting % "SECURITY-1")
    try:
        assert advisories(workspace.converge(STRICT)) == [(app, "1.0", None, "installed")]
    finally:
        workspace.settle(setting % "")


def test_the_flag_fetches_missing_data_and_fails_if_there_is_none(jenkins, workspace, site):
    site.warn("core-1", "core", "2[.].*")
    site.warn("core-2", "core", "1[.].*")
    workspace.declare("- num_executors: 2")
    plan = workspace.cli("plan", workspace.manifest, "--format", "prometheus")
    assert (plan.exit_status, site.requests) == (0, [])
    assert "jenkins_cm_security_warnings{" not in plan.stdout
    assert "no update site data" in workspace.cli("doctor").stdout

    site.faults["update-center.json"] = [503] * 3
    (error,) = workspace.plan(STRICT).document["errors"]
    assert error.startswith("security warnings cannot be checked: update site 'default'")
    plan = workspace.plan(STRICT)
    version = connect(jenkins).version
    assert (plan.exit_status, advisories(plan)) == (1, [("core", version, "core-1", "installed")])


def test_old_data_is_called_old_and_the_flag_renews_it(jenkins, workspace, site):
    if not jenkins.real:
        pytest.skip("the sandbox has no file to age")
    workspace.declare("- num_executors: 2")
    assert workspace.plan(STRICT).exit_status == 0
    jenkins.groovy(
        "new File(Jenkins.get().rootDir, 'updates/default.json').setLastModified(86400000)"
    )
    assert "data is from 1970-01-02" in workspace.plan().document["warnings"][0]
    assert workspace.plan(STRICT).document["warnings"] == []


def test_the_flag_fails_for_a_login_that_cannot_read_them(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    workspace.log_in("reader", ["Overall/Read"]).write("jenkins.yaml", "resources: []")
    assert workspace.plan().exit_status == 0
    assert "Overall/Administer" in workspace.plan(STRICT).document["errors"][0]
