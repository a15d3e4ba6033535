"""Every command takes a reference as the plan prints it, and errors name the nearest."""

import pytest
import yaml

from jenkins_cm.errors import nearest
from tests.workspace import Workspace

MANIFEST = """
- folder: Team
- {pipeline: "Team/my app", script: echo N}
- {view: Team/Main, description: vN}
- {credentials: id, kind: secret_text, secret: the-first-secret, description: vN}
- {credentials: id, store: Team, kind: secret_text, secret: the-other-secret, description: vN}
- {setting: jenkins, values: {systemMessage: vN}}
- {setting: jenkins, values: {quietPeriod: 1N}, run_once: true}
- {num_executors: 1N}
- {exec: test, command: "touch {{ item }}N", creates: never, for_each: [a, b]}
"""
EXPORTED = {
    "job:Team/my app": [("job", "Team/my app", None)],
    "view:Team/Main": [("view", "Team/Main", None)],
    "credentials:id": [("credentials", "id", None), ("credentials", "id", "Team")],
    "credentials:id[team/id]": [("credentials", "id", "Team")],
    "setting:jenkins": [("setting", "jenkins", None)],
    "setting:jenkins[2]": [("setting", "jenkins", None)],
    "num_executors": [("num_executors", 12, None)],
    "exec:test[a]": None,
}


@pytest.mark.parametrize("ref", EXPORTED)
def test_every_command_takes_a_reference_as_the_plan_prints_it(ref, tmp_path, jenkins):
    work = Workspace(tmp_path, jenkins)
    for version in "12":
        work.declare(MANIFEST.replace("N", version))
        work.converge()
    work.declare(MANIFEST.replace("N", "3"))
    assert f" {ref}  " in work.cli("plan", work.manifest).stdout

    assert ref in work.plan("--target", ref).changed
    entries = work.cli("history", ref, "--format=json").document["entries"]
    assert {entry["ref"] for entry in entries} == {ref}

    pull = work.pull("--noop", "--target", ref)
    export = work.cli("export", tmp_path / "out", "--only", ref)
    if EXPORTED[ref] is None:
        assert "has no state on the controller" in pull.output
        assert "matches nothing to export" in export.stderr
    else:
        assert pull[ref]["status"] == "updated", pull
        assert export.exit_status == 0, export
        found = yaml.load((tmp_path / "out/jenkins.yaml").read_text(), yaml.BaseLoader)["resources"]
        named = [(*next(iter(each.items())), each.get("store")) for each in found]
        assert named == [(kind, str(name), store) for kind, name, store in EXPORTED[ref]]

    restore = work.cli("restore", ref, work.manifest)
    if ref.startswith("job:"):
        assert restore.stdout.startswith("Restored Team/my app"), restore
    else:
        assert restore.exit_status == 1 and "rollback" in restore.stderr, restore
    assert ref in work.converge("--target", ref).changed


def test_a_long_list_gives_the_nearest_names_and_where_the_rest_are(monkeypatch):
    names = [f"field{n}" for n in range(40)] + ["smtpHost", "smtpPort"]
    assert nearest("x", names[:3]) == "field0, field1, field2"
    assert nearest("smtp", names).startswith("smtpHost, smtpPort, ")
    assert nearest("smtp", names).endswith(" and 37 more; JENKINS_CM_ALL_NAMES=1 lists all")
    monkeypatch.setenv("JENKINS_CM_ALL_NAMES", "1")
    assert nearest("smtp", names) == ", ".join(names)


@pytest.mark.parametrize(
    ("entry", "rest"),
    [
        ("- zzz: a", "`jenkins-cm types` lists all"),
        ("- {pipeline: a, zzz: 1}", "JENKINS_CM_ALL_NAMES=1"),
        ("- {setting: zzz, values: {a: 1}}", "JENKINS_CM_ALL_NAMES=1"),
        ("- {setting: jenkins, values: {zzz: 1}}", "JENKINS_CM_ALL_NAMES=1"),
    ],
)
def test_errors_do_not_list_every_name(local, entry, rest):
    local.declare(entry)
    output = local.cli("plan", local.manifest, "--sandbox").output
    (line,) = (each for each in output.splitlines() if rest in each)
    assert line.count(",") < 7
