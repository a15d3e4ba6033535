"""The cache saves time. Stale, damaged or missing, it changes no result."""

import json
import os

import pytest

from jenkins_cm.resources.providers.xml import declaration
from jenkins_cm.sources.job_builder import rendering
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache
from tests.workspace import changes_of

PASSWORD = "correct-horse-battery"
INI = ".config/jenkins_jobs/jenkins_jobs.ini"
JOBS = """
    - job:
        name: app
        description: !j2: "{{ 'built' | upper }}"
        builders:
          - shell: !include-raw-verbatim: scripts/build.sh
          - shell: ./deploy %s
          - shell: !include-raw-verbatim: linked/../beside.sh
    """


@pytest.fixture
def renders(workspace, monkeypatch, tmp_path):
    """A converged Job Builder folder, and the requests that are rendered from then on."""
    pytest.importorskip("jenkins_jobs")
    monkeypatch.delenv("JJB_CONF", raising=False)
    monkeypatch.setenv("HOME", str(workspace.root))
    monkeypatch.setenv("PYTHONPATH", str(workspace.write("python/README", "").parent))
    workspace.write(INI, "[job_builder]\ninclude_path = first:second\n")
    workspace.write("shared/beside.sh", "one")
    (workspace.root / "shared/inner").mkdir()
    (workspace.root / "linked").symlink_to("shared/inner")
    workspace.write("first/scripts/other.sh", "")
    workspace.write("second/scripts/build.sh", "make")
    workspace.write("one/jobs.yaml", JOBS % PASSWORD)
    (workspace.root / "jobs").symlink_to("one")
    workspace.declare("- job_builder: jobs")
    workspace.converge()
    found, run = [], rendering._run
    monkeypatch.setattr(rendering, "_run", lambda share: found.extend(share) or run(share))
    return found


def relink(workspace):
    workspace.write("two/jobs.yaml", JOBS % "elsewhere")
    (workspace.root / "jobs").unlink()
    (workspace.root / "jobs").symlink_to("two")


def other_settings(workspace, name):
    workspace.write("third/scripts/build.sh", "other")
    return workspace.write(name, "[job_builder]\ninclude_path = third\n")


def same_size_and_time(workspace):
    before = (path := workspace.root / "second/scripts/build.sh").stat()
    path.write_text("cake")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "the YAML": lambda w: w.write("one/jobs.yaml", JOBS % "other"),
    "an include": same_size_and_time,
    "a new file": lambda w: w.write("one/more.yaml", "- defaults: {name: global, node: big}"),
    "a file earlier on the include path": lambda w: w.write("first/scripts/build.sh", "other"),
    "a link": relink,
    "a file behind a link and `..`": lambda w: w.write("shared/beside.sh", "two"),
    "the INI file": lambda w: other_settings(w, INI),
    "the home folder": lambda w: w.env.update(HOME=str(other_settings(w, f"h/{INI}").parents[2])),
}


def test_unchanged_yaml_is_not_rendered_and_drift_is_still_seen(workspace, jenkins, renders):
    workspace.assert_quiet()
    jenkins.ui.edit("app", "BUILT", "edited")
    assert list(changes_of(workspace.plan()["job:app"])) == ["description"]
    assert renders == []
    workspace.assert_never_stored(PASSWORD, "BUILT</description>")


@pytest.mark.parametrize("what", CHANGES)
def test_any_changed_input_is_rendered_again(workspace, renders, what):
    CHANGES[what](workspace)
    assert workspace.converge().changed == ["job:app"]
    workspace.assert_quiet()
    assert len(renders) == 1


@pytest.mark.parametrize("how", ["filter", "package"])
def test_what_other_code_has_a_part_in_is_never_cached(workspace, renders, how):
    if how == "filter":
        workspace.write("python/own.py", "FILTERS = {}")
        workspace.write(INI, workspace.read(INI) + "filter_modules = own\n")
    else:
        workspace.write("python/own-1.dist-info/METADATA", "Name: own\nVersion: 1\n")
        workspace.write("python/own.py", "def builder(registry, parent, data): pass")
        points = "[jenkins_jobs.builders]\nown = own:builder\n"
        workspace.write("python/own-1.dist-info/entry_points.txt", points)
    workspace.assert_quiet()
    workspace.assert_quiet()
    assert len(renders) == 2


def test_a_file_that_changes_while_it_is_rendered_is_not_cached(workspace, renders, monkeypatch):
    run = rendering._run

    def then_edit(share):
        answers = run(share)
        workspace.write("second/scripts/build.sh", "later")
        return answers

    workspace.write("second/scripts/build.sh", "earlier")
    with monkeypatch.context() as patch:
        patch.setattr(rendering, "_run", then_edit)
        workspace.converge()
    assert list(changes_of(workspace.plan()["job:app"]).values()) == [("earlier", "later")]


def test_damage_costs_only_time(workspace, renders):
    (path,) = (workspace.state / "cache").iterdir()
    whole = path.read_bytes()
    middle = len(whole) // 2
    damaged = {
        "empty": b"",
        "cut short": whole[:middle],
        "one bit": whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
        "other JSON": json.dumps({"passed": 3}).encode(),
        "a later format": whole.replace(b"cache 1", b"cache 2"),
    }
    for count, content in enumerate(damaged.values(), 1):
        path.write_bytes(content)
        workspace.assert_quiet()
        assert (len(renders), workspace.runs[-1].stderr) == (count, "")
    path.unlink()
    path.mkdir()
    workspace.assert_quiet()


def test_xml_is_checked_again_only_when_it_has_changed(workspace, monkeypatch):
    workspace.write("a.xml", "<project/>")
    workspace.declare("- {job: a, config_file: a.xml}")
    workspace.converge()
    checked, check = [], declaration._check
    monkeypatch.setattr(declaration, "_check", lambda *given: checked.append(1) or check(*given))
    workspace.assert_quiet()
    assert checked == []
    workspace.declare("- {job: a, config_file: a.xml, secrets: {authToken: long-enough}}")
    assert "matches no element" in workspace.cli("validate", workspace.manifest).stderr
    workspace.write("a.xml", "<project>")
    for _ in range(2):
        assert "a.xml:1: not well-formed" in workspace.apply().stderr


def test_validate_writes_no_state(local):
    local.declare("- {job: a, config: <project/>}")
    assert local.cli("validate", local.manifest).exit_status == 0
    assert not local.state.exists()


def test_what_is_no_longer_used_goes(tmp_path, monkeypatch):
    def cache(subject="manifest"):
        return Cache(StateDirectory(tmp_path), subject)

    (tmp_path / "cache").mkdir()
    (foreign := tmp_path / "cache" / "git.hpi").write_text("not ours")
    for each in (cache("forgotten"), cache()):
        each.put("used", 1)
        each.put("unused", 2)
        each.save()
    for path in (tmp_path / "cache").iterdir():
        os.utime(path, (0, 0))
    assert cache("forgotten").get("used") == 1
    monkeypatch.setattr("jenkins_cm.state.cache.MOST_FILES", 1)
    second = cache()
    assert second.get("used") == 1
    second.save()
    assert [cache().get("used"), cache().get("unused")] == [1, None]
    assert cache("forgotten").get("used") is None
    assert foreign.exists()
