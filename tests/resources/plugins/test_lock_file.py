"""The lock as an input file: faults in it, fleets, saved plans and `watch`."""

import pytest
import yaml

import jenkins_cm
from jenkins_cm.run.options import Options
from jenkins_cm.watch.source import ManifestSource

FLEET = "controllers: {east: {}, west: {}, lab: {}}"


def lock(local, *flags):
    return local.cli("lock", local.manifest, "--sandbox", *flags)


@pytest.fixture
def locked(local):
    local.declare("- plugin: build-timeout\n- plugin: junit")
    assert lock(local).exit_status == 0
    return local


def line_of(local, text):
    lines = enumerate(local.read("plugins.lock").splitlines(), 1)
    return next(number for number, line in lines if line.startswith(text))


def test_from_python(locked):
    options = {"sandbox": True, "state_dir": locked.state}
    assert not jenkins_cm.lock(locked.manifest, **options).written
    result = jenkins_cm.lock(locked.manifest, upgrade="junit", **options)
    assert result.changes == {"default": [jenkins_cm.Change("junit", "1.0", "1.1")]}
    assert (result.written, result.path) == (True, locked.root / "plugins.lock")


def test_upgrade_takes_a_name_or_the_manifest(locked):
    assert "did you mean 'junit'" in lock(locked, "--upgrade", "juint").stderr
    run = locked.cli("lock", "--sandbox", "--upgrade", locked.manifest)
    assert run.stdout.startswith('junit: "1.0" -> "1.1"\n')


def test_a_manifest_with_no_plugin_gets_no_lock(local):
    local.declare("- num_executors: 2")
    assert "declares no plugin" in lock(local).stderr
    assert not local.exists("plugins.lock")


def test_a_lock_that_no_longer_fits_says_where(locked):
    locked.declare("- plugin: ant\n- {plugin: junit, version: 1.1}")
    first, second = locked.cli("validate", locked.manifest).stderr.splitlines()
    assert "jenkins.yaml:2: plugin:ant: " in first
    assert first.endswith("plugins.lock:4 does not have it; run `jenkins-cm lock`")
    assert f"plugins.lock:{line_of(locked, '    junit:')} has version 1.0, not 1.1" in second
    assert lock(locked).exit_status == 0
    assert locked.converge("--sandbox").changed == ["plugin:ant", "plugin:junit"]


def test_what_is_no_longer_declared_is_named_and_left_alone(locked):
    locked.declare("- plugin: junit")
    plan = locked.plan("--sandbox")
    assert plan.exit_status == 0
    assert "build-timeout is no longer declared" in plan.document["warnings"][0]


def test_a_version_that_only_the_run_knows_is_locked_and_checked_in_its_turn(local):
    local.write("version", "1.1")
    local.declare("- {plugin: junit, version: !file version}")
    assert 'junit: "1.1"' in lock(local).stdout
    local.write("version", "1.0")
    assert "has version 1.1, not 1.0" in local.plan("--sandbox")["plugin:junit"]["message"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("version: 1\n", "version: 2\nmore: x\n", ":2: not usable: it has format 2, from a newer"),
        ("    junit:", "<<<<<<< HEAD\n    junit:", "merge conflict"),
        ("sha256: ", "sha256: x", "expected 64 hex digits"),
        ("    token-macro:\n", "    other:\n", "needs token-macro, which is not in this file"),
        ("- default", "- other", ":1: it has no plugins for the controller 'default'"),
        ("- default", "- default\n  - default", "is in two sets"),
        ("version: '1.0'", "version: !command [date]", "a tag has no meaning here"),
    ],
)
def test_a_damaged_lock_is_refused(locked, old, new, said):
    locked.write("plugins.lock", locked.read("plugins.lock").replace(old, new))
    (first, *_) = locked.plan("--sandbox").document["errors"]
    assert (said in first, "plugins.lock:" in first) == (True, True), first


def test_a_lock_that_is_cut_off_anywhere_is_refused(locked):
    whole = locked.read("plugins.lock")
    for end in range(0, len(whole) - 1, 7):
        locked.write("plugins.lock", whole[:end].encode())
        with pytest.raises(jenkins_cm.InputError, match=r"plugins\.lock:\d"):
            jenkins_cm.validate(locked.manifest)


def test_a_lock_as_git_checks_it_out_on_windows_is_left_so(locked):
    saved = locked.read("plugins.lock").replace("\n", "\r\n").encode("utf-8-sig")
    path = locked.write("plugins.lock", saved)
    assert locked.plan("--sandbox").exit_status == 2
    assert ("is up to date" in lock(locked).stdout, path.read_bytes()) == (True, saved)


def test_alike_controllers_share_a_set_and_limit_keeps_the_others(local):
    def sets():
        found = yaml.safe_load(local.read("plugins.lock"))["sets"]
        return [(one["controllers"], one["plugins"]["junit"]["version"]) for one in found]

    local.declare("- plugin: junit\n- {plugin: ant, only_on: lab}", top=FLEET)
    lock(local)
    assert sets() == [(["east", "west"], "1.0"), (["lab"], "1.0")]
    lock(local, "--limit", "west", "--upgrade")
    assert sets() == [(["east"], "1.0"), (["lab"], "1.0"), (["west"], "1.1")]
    resources = local.plan("--sandbox").document["resources"]
    changed = [(one["controller"], one["ref"]) for one in resources if one["status"] == "changed"]
    assert changed == [("west", "plugin:junit"), ("lab", "plugin:ant")]


def test_a_saved_plan_is_refused_once_the_lock_has_moved(locked):
    saved = locked.root / "plan.json"
    locked.plan("--sandbox", "--out", saved)
    lock(locked, "--upgrade")
    assert "a file that it names" in locked.apply("--plan", saved).stderr


def test_watch_follows_the_lock_and_keeps_the_last_good_one(local):
    local.declare("- plugin: junit")
    source = ManifestSource(local.manifest, Options(sandbox=True))
    lock(local)
    assert list(source.stamps.moved()) == [local.root / "plugins.lock"]
    source.reload()
    good = source.manifest
    local.write("plugins.lock", "sets: [")
    source.reload()
    assert ("plugins.lock:" in source.fault, source.manifest) == (True, good)


def test_a_mirrors_url_takes_no_login(local):
    local.declare("- plugin: git", top="controller: {update_mirror: {url: 'https://a:hush@b/'}}")
    said = local.cli("validate", local.manifest).stderr
    assert ("with the login in username and password" in said, "hush" in said) == (True, False)
