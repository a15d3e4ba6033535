"""The cache saves time. Stale, damaged or missing, it changes no result."""

import json
import os
import sys

import pytest

from jenkins_cm.resources.providers.xml import declaration
from jenkins_cm.sources.job_builder import rendering
from jenkins_cm.state import StateDirectory
from jenkins_cm.state.cache import Cache
from tests.workspace import changes_of

PASSWORD = "correct-horse-battery"
JOBS = """
    - job:
        name: app
        description: !j2: "{{ 'built' | shout }}"
        builders:
          - shell: !include-raw-verbatim: scripts/build.sh
          - shell: ./deploy %s
    """
FILTERS = """
    import os
    FILTERS = {"shout": lambda text: text.upper() + os.environ.get("SUFFIX", "")}
    """


@pytest.fixture
def renders(workspace, monkeypatch, tmp_path):
    """A converged Job Builder folder, and the requests that are rendered from then on."""
    pytest.importorskip("jenkins_jobs")
    monkeypatch.delenv("JJB_CONF", raising=False)
    monkeypatch.setenv("HOME", str(workspace.root))
    monkeypatch.setenv("PYTHONPATH", str(workspace.root / "python"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    workspace.write("python/loud.py", FILTERS)
    settings = "[job_builder]\nfilter_modules = loud\ninclude_path = first:second\n"
    workspace.write(".config/jenkins_jobs/jenkins_jobs.ini", settings)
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
    "the INI file": lambda w: (
        w.write(
            ".config/jenkins_jobs/jenkins_jobs.ini",
            w.read(".config/jenkins_jobs/jenkins_jobs.ini").replace("first:", "third:"),
        )
        and w.write("third/scripts/build.sh", "other")
    ),
    "a filter": lambda w: w.write("python/loud.py", FILTERS.replace("upper", "title")),
    "a filter's variable": lambda w: w.env.update(SUFFIX="!"),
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


def test_a_filter_that_runs_a_program_is_never_cached(workspace, renders):
    asking = f"__import__('subprocess').check_output([{sys.executable!r}, '-V'], text=True)"
    workspace.write("python/loud.py", FILTERS.replace("text.upper()", asking))
    workspace.converge()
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


def test_what_is_no_longer_used_goes(tmp_path):
    def cache(subject="manifest"):
        return Cache(StateDirectory(tmp_path), subject)

    for each in (cache("forgotten"), cache()):
        each.put("used", 1)
        each.put("unused", 2)
        each.save()
        for path in (tmp_path / "cache").iterdir():
            os.utime(path, (0, 0))
    second = cache()
    assert second.get("used") == 1
    second.save()
    assert (cache().get("used"), cache().get("unused"), cache("forgotten").get("used")) == (
        1,
        None,
        None,
    )
