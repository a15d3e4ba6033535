"""The `plugin` type and its restart, with plugins and an update site of the test's own."""

import os
from itertools import product

import pytest

from jenkins_cm.resources.plugins.versions import older
from tests.contract.lifecycle import Lifecycle
from tests.contract.plugins.observing import listed, running, session
from tests.plugin_site import PluginSite, archive, ranked_versions
from tests.workspace import changes_of

ALLOWED = "controller: {allow_restart: true}"
BROKEN = {"Plugin_Class": "example.NoSuchClass"}


def writes(jenkins):
    return None if jenkins.real else len(jenkins.sandbox.writes)


class TestPlugin(Lifecycle):
    copies = 0
    drifted_paths = ("enable",)
    pulled = ("true => false",)

    @pytest.fixture(autouse=True)
    def _offered(self, site, names):
        self.name = names[0]
        site.publish(self.name, "1.10")
        self.ref = f"plugin:{self.name}"
        self.declared = f"- plugin: {self.name}\n  version: 1.10\n  enable: true"
        self.absent = f"- plugin: {self.name}\n  ensure: absent"

    def drift(self, jenkins):
        jenkins.ui.do(f"/pluginManager/plugin/{self.name}/makeDisabled")

    def observe(self, jenkins):
        found = listed(jenkins).get(self.name)
        return None if not found or found["deleted"] else (found["version"], found["enabled"])


def test_a_new_plugin_starts_with_its_dependencies_and_no_restart(jenkins, workspace, site, names):
    app, lib, base = names
    site.publish(base, "1.0")
    site.publish(lib, "2.0", [f"{base}:1.0"])
    site.publish(app, "3.0", [f"{lib}:1.5", "cm-test-optional:1.0?"])
    workspace.declare(f"- plugin: {app}\n- plugin: {lib}", top=ALLOWED)
    before = session(jenkins)

    plan = workspace.plan()
    assert plan.changed == [f"plugin:{app}", f"plugin:{lib}"]
    assert changes_of(plan[f"plugin:{app}"]) == {
        "version": (None, "3.0"),
        f"with/{lib}": (None, "2.0"),
        f"with/{base}": (None, "1.0"),
    }
    assert site.downloads == []

    assert workspace.converge().changed == plan.changed
    assert running(jenkins, *names) == ["3.0", "2.0", "1.0"]
    assert (session(jenkins), len(site.downloads)) == (before, 3)
    workspace.assert_quiet()


def test_all_changes_share_one_restart_and_the_run_goes_on(jenkins, workspace, site, names):
    app, lib, base = names
    for name in names:
        site.publish(name, "1.0")
    workspace.declare(*(f"- plugin: {name}" for name in names))
    workspace.converge()
    site.publish(app, "2.0")
    workspace.declare(
        f"""
        - setting: jenkins
          values: {{systemMessage: after the restart}}
        - plugin: {app}
          version: 2.0
        - plugin: {lib}
          enable: false
        - plugin: {base}
          ensure: absent
        """,
        top=ALLOWED,
    )
    before = session(jenkins)

    plan = workspace.plan()
    assert changes_of(plan["restart"]) == {
        app: ("1.0", "2.0"),
        lib: ("1.0", None),
        base: ("1.0", None),
    }
    assert (session(jenkins), running(jenkins, *names)) == (before, ["1.0"] * 3)

    assert workspace.converge().changed == plan.changed
    assert running(jenkins, *names) == ["2.0", None, None]
    assert jenkins.ui.json(tree="description")["description"] == "after the restart"
    if not jenkins.real:
        assert [one.path for one in jenkins.sandbox.writes][-2:] == ["/safeRestart", "/scriptText"]
        assert sum(one.path == "/safeRestart" for one in jenkins.sandbox.writes) == 1
    after = session(jenkins)
    workspace.assert_quiet()
    assert before != after == session(jenkins)


def test_a_restart_is_pending_until_it_is_allowed(jenkins, workspace, names):
    app = names[0]
    entry = f"- plugin: {app}\n  source: app.hpi"
    workspace.write("app.hpi", archive(app, "1.0"))
    workspace.declare(entry)
    workspace.converge()
    before = session(jenkins)

    workspace.write("app.hpi", archive(app, "1.0", Long_Name="Rebuilt"))
    run = workspace.converge()
    assert list(changes_of(run[f"plugin:{app}"])) == ["checksum"]
    workspace.assert_quiet()
    for run in workspace.runs[-2:]:
        assert f"a restart is pending for {app}" in run.output
    assert session(jenkins) == before

    # So also after a run that was killed before its restart, on a machine that keeps no state.
    workspace.forget_state()
    workspace.declare(entry, top=ALLOWED)
    assert workspace.converge().changed == ["restart"]
    assert session(jenkins) != before
    workspace.assert_quiet()
    assert "is pending" not in workspace.runs[-1].output


def test_a_restart_that_is_pending_for_someone_else_is_not_ours(jenkins, workspace, site, names):
    app, lib, _ = names
    site.publish(app, "1.0")
    site.publish(lib, "1.0")
    workspace.declare(f"- plugin: {app}\n- plugin: {lib}")
    workspace.converge()
    site.publish(app, "2.0")
    workspace.declare(f"- plugin: {app}\n  version: 2.0")
    workspace.converge()
    jenkins.ui.do(f"/pluginManager/plugin/{lib}/makeDisabled")

    workspace.declare(f"- plugin: {app}\n- plugin: {lib}", top=ALLOWED)
    workspace.assert_quiet()
    assert running(jenkins, app, lib) == ["1.0", "1.0"]


def test_a_plugin_that_fails_to_load_costs_one_restart(jenkins, workspace, names):
    app = names[0]
    workspace.write("app.hpi", archive(app, "1.0", Support_Dynamic_Loading="false", **BROKEN))
    workspace.declare(f"- plugin: {app}\n  source: app.hpi", top=ALLOWED)
    before = session(jenkins)
    run = workspace.apply()
    assert run.exit_status == 1
    assert f"{app} failed to load" in run["restart"]["message"]

    after, sent = session(jenkins), writes(jenkins)
    workspace.forget_state()
    run = workspace.apply()
    assert run.having("failed") == [f"plugin:{app}"]
    assert "failed to load" in run[f"plugin:{app}"]["message"]
    assert before != after == session(jenkins)
    assert writes(jenkins) == sent


def test_a_new_plugin_that_fails_to_load_costs_none(jenkins, workspace, names):
    app = names[0]
    workspace.write("app.hpi", archive(app, "1.0", **BROKEN))
    workspace.declare(f"- plugin: {app}\n  source: app.hpi", top=ALLOWED)
    before = session(jenkins)
    for _ in range(2):
        run = workspace.apply()
        assert run.having("failed") == [f"plugin:{app}"]
        assert "failed to load" in run[f"plugin:{app}"]["message"]

    workspace.write("app.hpi", archive(app, "1.1"))
    assert workspace.converge().changed == [f"plugin:{app}"]
    assert (running(jenkins, app), session(jenkins)) == (["1.1"], before)


def test_a_class_that_was_missed_is_found_once_its_plugin_is_loaded(jenkins, workspace, names):
    if not jenkins.real:
        pytest.skip("only Jenkins' own serialiser remembers a miss")
    name = f"example.C{os.urandom(4).hex()}"
    look_up = (
        "Items.XSTREAM2.fromXML('<string/>')\n"  # Only loading gives it the plugins' class loader.
        f"try {{ print Items.XSTREAM2.mapper.realClass('{name}').name }} catch (e) {{}}; null"
    )
    assert jenkins.groovy(look_up) == ""
    workspace.write("app.hpi", archive(names[0], "1.0", classes=[name]))
    workspace.declare(f"- plugin: {names[0]}\n  source: app.hpi")
    workspace.converge()
    assert jenkins.groovy(look_up) == name


def test_a_local_build_is_quiet(workspace, names):
    workspace.write("app.hpi", archive(names[0], "1.1-SNAPSHOT (private-1a2b3c4d-ci)"))
    workspace.declare(
        f"- plugin: {names[0]}\n  source: app.hpi\n  version: 1.1-SNAPSHOT", top=ALLOWED
    )
    assert workspace.converge().changed == [f"plugin:{names[0]}"]
    workspace.assert_quiet()


def test_what_another_needs_is_neither_removed_nor_disabled(jenkins, workspace, site, names):
    app, lib, _ = names
    site.publish(lib, "1.0")
    site.publish(app, "1.0", [f"{lib}:1.0"])
    workspace.declare(f"- plugin: {app}")
    workspace.converge()
    before = listed(jenkins)
    for attribute in ("ensure: absent", "enable: false"):
        workspace.declare(f"- plugin: {lib}\n  {attribute}", top=ALLOWED)
        for run in (workspace.plan(), workspace.apply()):
            assert run.exit_status == 1
            assert f"it is used by {app}" in run[f"plugin:{lib}"]["message"]
    assert listed(jenkins) == before

    workspace.declare(*(f"- plugin: {name}\n  ensure: absent" for name in (lib, app)))
    assert workspace.converge().changed == [f"plugin:{lib}", f"plugin:{app}"]
    assert [listed(jenkins)[name]["deleted"] for name in (app, lib)] == [True, True]


def test_an_older_version_is_pinned_and_latest_follows_the_site(jenkins, workspace, site, names):
    app, lib, _ = names
    site.publish(lib, "1.0")
    site.publish(app, "1.9", [f"{lib}:1.0"])
    site.publish(app, "1.10")
    site.has_releases = False
    workspace.declare(f"- plugin: {app}\n  version: 1.9")
    assert (workspace.plan().exit_status, site.downloads) == (2, [])
    assert f"no checksum for {app} 1.9" in workspace.converge()[f"plugin:{app}"]["warnings"][0]
    assert running(jenkins, app, lib) == ["1.9", "1.0"]
    workspace.assert_quiet()

    workspace.declare(f"- plugin: {app}\n  version: latest")
    assert changes_of(workspace.converge()[f"plugin:{app}"]) == {"version": ("1.9", "1.10")}
    workspace.assert_quiet()


def test_a_url_must_serve_the_archive_with_the_checksum(jenkins, workspace, site, names):
    app = names[0]
    url, checksum = site.publish(app, "1.0")
    workspace.declare(f"- plugin: {app}\n  source: {url}\n  checksum: {'0' * 64}")
    assert (workspace.plan().exit_status, site.downloads) == (2, [])
    run = workspace.apply()
    assert run.exit_status == 1
    assert checksum in run[f"plugin:{app}"]["message"]

    workspace.declare(f"- plugin: {app}\n  source: {url}\n  checksum: sha256:{checksum.upper()}")
    assert workspace.converge()[f"plugin:{app}"]["action"] == "create"
    assert running(jenkins, app) == ["1.0"]
    site.downloads.clear()
    workspace.assert_quiet()
    assert site.downloads == []


def test_an_archive_whose_dependency_is_missing_replaces_nothing(jenkins, workspace, site, names):
    app, lib, _ = names
    site.publish(app, "1.0")
    workspace.declare(f"- plugin: {app}\n  version: 1.0")
    workspace.converge()
    url, checksum = site.publish(app, "2.0", [f"{lib}:1.0"])
    workspace.declare(f"- plugin: {app}\n  source: {url}\n  checksum: {checksum}", top=ALLOWED)
    run = workspace.apply()
    assert (run.having("failed"), run.changed) == ([f"plugin:{app}"], [])
    assert f"{app} needs {lib} 1.0 or later" in run[f"plugin:{app}"]["message"]

    workspace.declare(f"- plugin: {app}\n  version: 1.0", top=ALLOWED)
    workspace.assert_quiet()


def test_an_unknown_plugin_or_version_fails_alone(jenkins, workspace, site, names):
    app, lib, base = names
    site.publish(app, "1.0")
    site.publish(lib, "1.0")
    workspace.declare(f"- plugin: {base}\n- plugin: {lib}\n  version: 0.1\n- plugin: {app}")
    run = workspace.apply()
    assert f"no update site offers '{base}'" in run[f"plugin:{base}"]["message"]
    assert f"{lib} 0.1 was not installed" in run[f"plugin:{lib}"]["message"]
    assert running(jenkins, *names) == ["1.0", None, None]


def test_a_login_without_administer_is_told_so(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    token = jenkins.add_login("reader", ["Overall/Read"])
    workspace.env |= {"JENKINS_USER_ID": "reader", "JENKINS_API_TOKEN": token}
    workspace.declare("- plugin: mailer")
    run = workspace.apply()
    assert run.having("failed") == ["plugin:mailer"]
    assert "Overall/Administer" in run["plugin:mailer"]["message"]


def test_jenkins_puts_versions_in_the_same_order(jenkins):
    if not jenkins.real:
        pytest.skip("only a real controller has Jenkins' own comparison")
    versions = [version for _, version in ranked_versions()]
    script = (
        f"def all = {versions}.collect {{ new hudson.util.VersionNumber(it) }}\n"
        "all.each { a -> all.each { b -> print a.isOlderThan(b) ? 1 : 0 } }; null"
    )
    ours = "".join(str(int(older(*pair))) for pair in product(versions, repeat=2))
    assert jenkins.groovy(script) == ours


def test_each_failure_names_its_own_plugin_when_the_site_is_away(jenkins, workspace, site, names):
    site.close()
    workspace.declare("- plugin: mailer", *(f"- plugin: {name}" for name in names))
    for run in (workspace.plan(), workspace.apply()):
        assert run.having("failed") == [f"plugin:{name}" for name in names]
        for name in names:
            message = run[f"plugin:{name}"]["message"]
            assert [one for one in names if one in message] == [name]
            assert "update site 'default'" in message


def test_a_login_in_a_url_is_sent_and_never_shown(jenkins, workspace, site, names):
    url, _ = site.publish(names[0], "1.0")
    site.login = "mirror:hush@hush"
    entry = f"- {{plugin: {names[0]}, source: '{url.replace('//', '//mirror:PASSWORD@')}'}}"
    workspace.declare(entry.replace("PASSWORD", "not-the-one"))
    assert "answered the download with 401" in workspace.apply()[f"plugin:{names[0]}"]["message"]
    workspace.declare(entry.replace("PASSWORD", "hush%40hush"))
    workspace.plan()
    workspace.converge()
    assert running(jenkins, names[0]) == ["1.0"]
    workspace.assert_never_shown("hush", "not-the-one")


def test_a_plan_knows_that_a_file_needs_a_restart(workspace, names):
    workspace.write("app.hpi", archive(names[0], "1.0", Support_Dynamic_Loading="false"))
    workspace.declare(f"- plugin: {names[0]}\n  source: app.hpi", top=ALLOWED)
    assert workspace.plan().changed == [f"plugin:{names[0]}", "restart"]


def test_a_plan_for_a_url_says_what_it_cannot_know(jenkins, workspace, site, names):
    app = names[0]
    url, _ = site.publish(app, "1.0")
    workspace.declare(f"- plugin: {app}\n  source: {url}")
    plan = workspace.plan()
    assert [entry["ref"] for entry in plan.document["resources"]] == [f"plugin:{app}"]
    assert "known only after the download" in plan[f"plugin:{app}"]["message"]
    assert "without 'checksum'" in plan[f"plugin:{app}"]["warnings"][0]
    workspace.converge()

    url, checksum = site.publish(app, "2.0")
    workspace.declare(f"- plugin: {app}\n  source: {url}\n  checksum: {checksum}")
    assert f"a restart will be pending for {app}" in workspace.plan().output
    assert f"a restart is pending for {app}" in workspace.converge().output


def test_a_file_url_is_read_like_its_path(jenkins, workspace, names):
    path = workspace.write("my plugins/app.hpi", archive(names[0], "1.0"))
    workspace.settle(f"- plugin: {names[0]}\n  source: {path.as_uri()}")
    assert running(jenkins, names[0]) == ["1.0"]


def test_an_archive_goes_by_the_name_inside_it(jenkins, workspace, names):
    if not jenkins.real:
        pytest.skip("the sandbox has no file names")
    app = names[0]
    jenkins.groovy(
        f"new File(Jenkins.get().pluginManager.rootDir, '{app}-1.0.hpi').bytes = "
        f"'{archive(app, '1.0').hex()}'.decodeHex()"
    )
    workspace.settle(f"- {{plugin: {app}, version: 1.0}}")
    assert running(jenkins, app) == ["1.0"]
    workspace.settle(f"- {{plugin: {app}, ensure: absent}}")
    assert listed(jenkins)[app]["deleted"]


def test_a_urls_login_does_not_follow_a_redirect_to_another_server(jenkins, workspace, site, names):
    mirror = PluginSite()
    url, _ = mirror.publish(names[0], "1.0")
    site.login, site.moved_to = "me:hush-hush", url
    workspace.declare(
        f"- {{plugin: {names[0]}, source: '{site.url.replace('//', '//me:hush-hush@')}/a'}}"
    )
    workspace.converge()
    mirror.close()
    assert set(mirror.logins) == {None}
