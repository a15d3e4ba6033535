import io
import zipfile

from tests.sandbox.calls import freestyle, ok, pipeline, refused

STEP = "<project><builders><org.example.Step><a>1</a></org.example.Step></builders></project>"


def hpi(version, needs=""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        manifest = f"Short-Name: example\r\nPlugin-Version: {version}\r\n"
        manifest += f"Plugin-Depend\r\n encies: {needs}\r\n"
        archive.writestr("META-INF/MANIFEST.MF", manifest)
        archive.writestr("WEB-INF/classes/org/example/Step.class", "")
    return packed.getvalue()


def upload(target, archive):
    return target.ui.post("/pluginManager/uploadPlugin", files={"name": ("example.hpi", archive)})


def test_an_uploaded_plugin_brings_its_classes_and_what_it_needs(target):
    target.ui.create("before", STEP)
    upload(target, hpi("1.0", "ws-cleanup:1.0,nowhere:1.0;resolution:=optional"))
    target.ui.create("after", STEP)
    assert "org.example.Step" not in target.ui.config("before")
    assert '<org.example.Step plugin="example@1.0">' in target.ui.config("after")
    assert target.has_plugin("resource-disposer")


def test_an_upgrade_waits_for_a_restart_and_then_shows_in_every_job(target):
    upload(target, hpi("1.0"))
    target.ui.create("app", STEP)
    upload(target, hpi("2.0"))
    assert target.ui.json("/updateCenter")["restartRequiredForCompletion"]
    assert "example@1.0" in target.ui.config("app")
    target.restart()
    assert "example@2.0" in target.ui.config("app")


def test_a_file_that_is_no_plugin_is_refused(target):
    assert upload(target, b"not a zip").status_code == 500


def test_disabling_a_plugin_fails_its_dependents_and_hides_their_items_until_it_is_back(target):
    target.ui.create("flow", pipeline("echo 1"))
    target.ui.create("plain", freestyle())
    ok(target.ui, "set_plugin", name="workflow-api", state="disabled")
    assert target.has_plugin("workflow-api")
    target.restart()
    assert "workflow-job" in ok(target.ui, "plugins")["failed"]
    assert (target.ui.exists("flow"), target.ui.exists("plain")) == (False, True)
    target.ui.do("/pluginManager/plugin/workflow-api/makeEnabled")
    target.restart()
    assert "echo 1" in target.ui.config("flow")


def test_the_update_centre_offers_archives_that_match_their_checksums(target):
    offered = ok(target.ui, "update_center", names=["build-timeout", "nowhere"])
    assert offered.pop("nowhere") is None
    assert list(offered) == ["build-timeout", "token-macro", "structs"]
    for name in ("token-macro", "build-timeout"):
        ok(
            target.ui,
            "install_plugin",
            name=name,
            url=offered[name]["url"],
            sha256=offered[name]["sha256"],
        )
    assert not target.has_plugin("build-timeout")
    loaded = ok(target.ui, "load_plugins", names=["token-macro", "build-timeout"])
    assert (loaded, target.has_plugin("build-timeout")) == ({"restart_required": False}, True)


def test_nothing_is_downloaded_from_beyond_loopback(target):
    error = refused(target.ui, "install_plugin", name="x", url="http://plugins.invalid/x.hpi")
    assert "loopback only" in error["message"]
