"""Downloads are checked and tried again, mirrors take a login, and implied plugins start."""

import base64

import pytest

from tests.contract.plugins.observing import listed, running
from tests.plugin_site import PluginSite, archive
from tests.workspace import changes_of

PASSWORD = "hush@hush: +é"


@pytest.fixture
def mirror(site, workspace):
    mirror = site.mirror(f"ci:{PASSWORD}")
    workspace.env["MIRROR_LOGIN"] = PASSWORD
    mirror.block = (
        f"controller: {{update_mirror: {{url: '{mirror.url}/', username: ci,"
        " password: !env MIRROR_LOGIN}}"
    )
    yield mirror
    mirror.close()


@pytest.mark.parametrize("fault", [503, "cut", "corrupt"])
def test_a_download_is_tried_three_times(jenkins, workspace, site, names, fault):
    app, lib, _ = names
    for name, times in ((app, 2), (lib, 3)):
        site.publish(name, "1.0")
        site.faults[f"{name}.hpi"] = [fault] * times
    site.faults["update-center.json"] = [fault] * 2
    workspace.declare(f"- plugin: {app}\n- plugin: {lib}")
    assert workspace.apply().having("failed") == [f"plugin:{lib}"]
    assert (running(jenkins, app, lib), len(site.downloads)) == (["1.0", None], 6)


def test_a_missing_archive_is_asked_for_once(workspace, site, names):
    site.publish(names[0], "1.0")
    site.files.clear()
    workspace.declare(f"- plugin: {names[0]}")
    assert "with 404" in workspace.apply()[f"plugin:{names[0]}"]["message"]
    assert len(site.downloads) == 1


def test_an_old_pin_is_verified_with_no_lock(jenkins, workspace, site, names):
    app = names[0]
    url, _ = site.publish(app, "1.0")
    site.publish(app, "2.0")
    path = url.removeprefix(site.url)
    good, site.files[path] = site.files[path], archive(app, "1.0", Long_Name="Swapped")
    workspace.declare(f"- {{plugin: {app}, version: 1.0}}")
    assert "the archive's SHA-256 is" in workspace.apply()[f"plugin:{app}"]["message"]
    site.faults["current/plugin-versions.json"] = [500] * 3
    assert "plugin-versions.json" in workspace.apply()[f"plugin:{app}"]["message"]
    site.files[path] = good
    assert workspace.converge()[f"plugin:{app}"]["warnings"] == []
    assert running(jenkins, app) == ["1.0"]


def test_all_comes_from_a_mirror_with_a_login(jenkins, workspace, site, mirror, names):
    app, lib, _ = names
    site.publish(lib, "1.0")
    site.publish(app, "1.0", [f"{lib}:1.0"])
    site.publish(app, "2.0")
    workspace.declare(f"- {{plugin: {app}, version: 1.0}}", top=mirror.block)
    workspace.env["MIRROR_LOGIN"] = "not-the-one"
    assert "answered the download with 401" in workspace.apply()[f"plugin:{app}"]["message"]
    workspace.env["MIRROR_LOGIN"] = PASSWORD
    assert workspace.cli("lock", workspace.manifest).exit_status == 0
    workspace.converge()
    assert running(jenkins, app, lib) == ["1.0", "1.0"]
    assert (site.requests, len(mirror.downloads)) == ([], 2)
    header = base64.b64encode(mirror.login.encode()).decode()
    workspace.assert_never_shown("hush", "not-the-one", header)
    files = [workspace.root / "plugins.lock", *workspace.state.rglob("*")]
    assert not [file for file in files if file.is_file() and b"hush" in file.read_bytes()]


def test_a_mirrors_login_stays_with_the_mirror(jenkins, workspace, site, mirror, names):
    app, lib, _ = names
    elsewhere = PluginSite()
    site.publish(app, "1.0")
    mirror.moved_to, _ = elsewhere.publish(app, "1.0")
    url, _ = elsewhere.publish(lib, "1.0")
    workspace.declare(f"- plugin: {app}\n- {{plugin: {lib}, source: '{url}'}}", top=mirror.block)
    workspace.converge()
    elsewhere.close()
    assert (running(jenkins, app, lib), set(elsewhere.logins)) == (["1.0", "1.0"], {None})


def test_a_mirrors_data_must_be_signed_like_the_sites(jenkins, workspace, site, mirror, names):
    if not jenkins.real:
        pytest.skip("the sandbox checks no signature")
    jenkins.groovy("DownloadService.signatureCheck = true")
    site.publish(names[0], "1.0")
    workspace.declare(f"- plugin: {names[0]}", top=mirror.block)
    assert "No signature block" in workspace.apply()[f"plugin:{names[0]}"]["message"]


def test_a_login_in_the_sites_own_url_serves_data_and_archives(jenkins, workspace, site, names):
    app = names[0]
    site.publish(app, "1.0")
    site.login = "ci:hush@hush"
    workspace.declare(f"- plugin: {app}")
    for password, status in (("not-the-one", 1), ("hush%40hush", 0)):
        url = site.url.replace("//", f"//ci:{password}@")
        jenkins.ui.do("/pluginManager/siteConfigure", data={"site": f"{url}/update-center.json"})
        assert workspace.apply().exit_status == status
    assert running(jenkins, app) == ["1.0"]
    workspace.assert_never_shown("hush", "not-the-one")


def test_implied_dependencies_are_installed_and_started(jenkins, workspace, site, names):
    app, lib, _ = names
    activation, mail = "javax-activation-api", "javax-mail-api"
    if activation in listed(jenkins) or mail in listed(jenkins):
        pytest.skip("this controller has them already")
    site.publish("instance-identity", "3.1")
    site.publish(activation, "1.2.0-2")
    site.publish(app, "1.0", Jenkins_Version="2.330")
    try:
        workspace.declare(f"- plugin: {app}")
        assert f"with/{activation}" in changes_of(workspace.plan()[f"plugin:{app}"])
        assert f"may use {mail}, which" in workspace.converge()[f"plugin:{app}"]["warnings"][0]
        assert running(jenkins, app, activation, mail) == ["1.0", "1.2.0-2", None]
        workspace.assert_quiet()

        # A lock has them too, and so brings one to a plugin that runs without it.
        site.publish(mail, "1.6.2-5")
        workspace.write("lib.hpi", archive(lib, "1.0", Jenkins_Version="2.319.3"))
        workspace.declare(f"- plugin: {app}\n- {{plugin: {lib}, source: lib.hpi}}")
        assert workspace.cli("lock", workspace.manifest).exit_status == 0
        assert workspace.plan().changed == workspace.converge().changed
        assert running(jenkins, lib, mail) == ["1.0", "1.6.2-5"]
        workspace.assert_quiet()
    finally:
        if jenkins.real:
            jenkins.groovy(
                "Jenkins.get().pluginManager.rootDir.eachFileMatch(~/javax-.*jpi/) { it.delete() }"
            )
