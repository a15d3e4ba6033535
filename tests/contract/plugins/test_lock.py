"""`lock`, and runs that obey what it wrote."""

import pytest
import yaml

from tests.contract.plugins.observing import running, session
from tests.plugin_site import archive
from tests.workspace import changes_of


def lock(workspace, *flags):
    """Gives each plugin's version."""
    run = workspace.cli("lock", workspace.manifest, "--format", "json", *flags)
    assert run.exit_status == 0, run
    return run.document["controllers"]["default"]["plugins"]


def entries(workspace):
    return yaml.safe_load(workspace.read("plugins.lock"))["sets"][0]["plugins"]


def test_a_list_is_locked_and_installed_as_locked_when_the_site_has_moved_on(
    jenkins, workspace, site, names
):
    app, lib, base = names
    site.publish(base, "1.10")
    site.publish(lib, "2.0", [f"{base}:1.0"])
    _, checksum = site.publish(app, "3.0", [f"{lib}:1.5", "cm-test-optional:1.0?"])
    workspace.write("plugins.txt", f"{app}:latest\n")
    workspace.declare("- plugin_list: plugins.txt")
    assert lock(workspace) == {app: "3.0", lib: "2.0", base: "1.10"}
    written = workspace.read("plugins.lock")
    assert list(entries(workspace)) == sorted(names)
    assert entries(workspace)[app]["sha256"] == checksum
    assert (site.downloads, running(jenkins, app)) == ([], [None])

    for name in names:
        site.publish(name, "4.0")
    lock(workspace)
    assert workspace.read("plugins.lock") == written
    assert workspace.runs[-1].document["written"] is False

    site.requests.clear()
    plan = workspace.plan()
    assert changes_of(plan[f"plugin:{app}"]) == {
        "version": (None, "3.0"),
        f"with/{lib}": (None, "2.0"),
        f"with/{base}": (None, "1.10"),
    }
    assert site.requests == []
    assert workspace.converge().changed == plan.changed
    assert running(jenkins, *names) == ["3.0", "2.0", "1.10"]
    site.requests.clear()
    workspace.assert_quiet()
    assert site.requests == []


def test_upgrade_moves_one_plugin_with_what_it_must_or_all(workspace, site, names):
    app, lib, base = names
    site.publish(base, "1.0")
    site.publish(lib, "1.0")
    site.publish(app, "1.0", [f"{lib}:1.0", f"{base}:1.0"])
    workspace.declare(f"- plugin: {app}")
    lock(workspace)
    site.publish(base, "2.0")
    site.publish(lib, "2.1")
    site.publish(app, "2.0", [f"{lib}:2.0", f"{base}:1.0"])
    assert lock(workspace, "--upgrade", app) == {app: "2.0", lib: "2.1", base: "1.0"}
    assert lock(workspace, "--upgrade") == {app: "2.0", lib: "2.1", base: "2.0"}
    site.publish(app, "3.0")
    assert lock(workspace, "--upgrade") == {app: "3.0"}


def test_an_upgraded_dependency_is_shown_once_and_earns_the_restart(
    jenkins, workspace, site, names
):
    app, other, lib = names
    site.publish(lib, "1.0")
    for name in (app, other):
        site.publish(name, "1.0", [f"{lib}:1.0"])
    workspace.declare(
        f"- plugin: {app}\n- plugin: {other}", top="controller: {allow_restart: true}"
    )
    workspace.converge()
    site.publish(lib, "2.0")
    assert lock(workspace)[lib] == "1.0"
    workspace.assert_quiet()

    lock(workspace, "--upgrade", lib)
    saved, before = workspace.root / "plan.json", session(jenkins)
    plan = workspace.plan("--out", saved)
    assert plan.changed == [f"plugin:{app}", "restart"]
    assert changes_of(plan[f"plugin:{app}"]) == {f"with/{lib}": ("1.0", "2.0")}
    assert changes_of(plan["restart"]) == {lib: ("1.0", "2.0")}
    assert workspace.converge("--plan", saved).changed == plan.changed
    assert running(jenkins, lib) == ["2.0"]
    assert session(jenkins) != before
    workspace.assert_quiet()


def test_a_dependency_that_was_upgraded_or_rebuilt_by_hand_is_drift(workspace, site, names):
    app, lib, _ = names
    site.publish(lib, "1.0")
    site.publish(app, "1.0", [f"{lib}:1.0"])
    workspace.declare(f"- plugin: {app}")
    lock(workspace)
    workspace.converge()
    by_hand = workspace.write(
        "other/jenkins.yaml", f"resources: [{{plugin: {lib}, source: a.hpi}}]"
    )
    for version, path in (("2.0", f"with/{lib}"), ("1.0", f"with/{lib}/checksum")):
        workspace.write("other/a.hpi", archive(lib, version, Long_Name="By hand"))
        assert workspace.cli("apply", by_hand).exit_status == 0
        assert list(changes_of(workspace.converge()[f"plugin:{app}"])) == [path]
        workspace.assert_quiet()


@pytest.mark.parametrize("has_releases", [True, False])
def test_an_old_pin_is_locked_with_its_own_checksum_and_dependencies(
    workspace, site, names, has_releases
):
    app, lib, _ = names
    site.publish(lib, "1.0")
    _, checksum = site.publish(app, "1.9", [f"{lib}:1.0"])
    site.publish(app, "1.10")
    site.has_releases = has_releases
    workspace.declare(f"- {{plugin: {app}, version: 1.9}}")
    assert lock(workspace, "--upgrade", app) == {app: "1.9", lib: "1.0"}
    assert entries(workspace)[app]["sha256"] == checksum
    assert "--upgrade leaves it" in workspace.runs[-1].output
    assert ("locked as downloaded now" in workspace.runs[-1].output) != has_releases
    assert len(site.downloads) == (not has_releases)


def test_the_newest_release_for_this_core_is_chosen(jenkins, workspace, site, names):
    app = names[0]
    for version in ("1.9", "1.10"):
        site.publish(app, version)
    site.publish(app, "2.0", Jenkins_Version="9.1")
    workspace.declare(f"- plugin: {app}")
    assert "`jenkins-cm lock`" in workspace.plan()[f"plugin:{app}"]["message"]
    site.has_releases = False
    refused = workspace.cli("lock", workspace.manifest)
    assert f"jenkins.yaml:2: plugin:{app}: {app} 2.0 needs Jenkins 9.1" in refused.stderr
    assert (refused.exit_status, workspace.exists("plugins.lock")) == (1, False)

    site.has_releases = True
    assert lock(workspace) == {app: "1.10"}
    workspace.converge()
    assert running(jenkins, app) == ["1.10"]


def test_an_archive_that_was_swapped_after_locking_is_refused(jenkins, workspace, site, names):
    app = names[0]
    site.publish(app, "1.0")
    workspace.declare(f"- plugin: {app}")
    lock(workspace)
    site.publish(app, "1.0", Long_Name="Swapped")
    lock(workspace, "--upgrade")
    assert "the archive's SHA-256 is" in workspace.apply()[f"plugin:{app}"]["message"]
    assert running(jenkins, app) == [None]


def test_files_and_urls_are_locked_without_their_logins(jenkins, workspace, site, names):
    app, lib, base = names
    site.publish(base, "1.0")
    url, _ = site.publish(lib, "2.0", [f"{base}:1.0"])
    private = site.mirror("ci:hush-hush")
    url = url.replace(site.url, private.url).replace("//", "//ci:hush-hush@")
    workspace.write("app.hpi", archive(app, "3.0", [f"{lib}:1.0"]))
    workspace.declare(f"- {{plugin: {app}, source: app.hpi}}\n- {{plugin: {lib}, source: '{url}'}}")
    assert lock(workspace) == {app: "3.0", lib: "2.0", base: "1.0"}
    workspace.converge()
    private.close()
    assert running(jenkins, *names) == ["3.0", "2.0", "1.0"]
    workspace.assert_quiet()
    workspace.assert_never_shown("hush")
    assert "hush" not in workspace.read("plugins.lock")

    workspace.write("app.hpi", archive(app, "3.0", Long_Name="Rebuilt"))
    workspace.manifest.write_text(workspace.read("jenkins.yaml").replace("/2.0/", "/2.1/"))
    errors = workspace.plan().document["errors"]
    assert ["has another checksum" in errors[0], "another source" in errors[1]] == [True, True]


def test_an_optional_dependency_is_new_enough(workspace, site, names):
    app, lib, base = names
    for name in (lib, base):
        site.publish(name, "1.0")
    workspace.settle(f"- plugin: {lib}\n- plugin: {base}")
    for name in (lib, base):
        site.publish(name, "2.0")
    site.publish(app, "1.0", [f"{lib}:2.0?", f"{base}:2.0?"])
    workspace.declare(f"- plugin: {app}\n- plugin: {lib}")
    assert lock(workspace) == {app: "1.0", lib: "2.0", base: "2.0"}
    assert f"with/{base}" in changes_of(workspace.converge()[f"plugin:{app}"])
    assert lock(workspace) == {app: "1.0", lib: "2.0", base: "2.0"}


def test_what_is_installed_can_be_locked_with_no_update_site(workspace, site):
    site.close()
    workspace.declare("- plugin: mailer")
    assert "display-url-api" in lock(workspace)
    assert "locked as installed" in workspace.runs[-1].output
    workspace.assert_quiet()
