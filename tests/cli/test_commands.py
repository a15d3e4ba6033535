import contextlib
import json
import os
import pty
import signal
import subprocess
import sys

import click
import pytest
import requests

import jenkins_cm
from jenkins_cm.state import StateDirectory
from tests.contract.target import eventually
from tests.support import EXAMPLES

PROGRAM = [sys.executable, "-m", "jenkins_cm"]


def test_help_imports_no_heavy_library():
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in listing.stderr.splitlines()}
    assert "click" in imported
    assert "dataclasses" not in imported
    assert imported.isdisjoint(
        {"pydantic", "requests", "networkx", "lxml", "yaml", "rich", "jinja2"}
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["aply"], "did you mean 'apply'?"),
        (["plan", "--nope"], "No such option"),
        (["plan", "--var", "x"], "expected NAME=VALUE"),
        (["plan", "missing.yaml"], "missing.yaml does not exist"),
        (["diff", "one.xml"], "Missing argument"),
        (["types", "jbo"], "did you mean 'job'?"),
    ],
)
def test_a_wrong_call_exits_1_and_never_2(local, arguments, message):
    run = local.cli(*arguments)
    assert (run.exit_status, run.stdout) == (1, "")
    assert message in run.stderr


def test_exit_statuses(local):
    local.declare("- {file: out, content: x}")
    assert local.plan().exit_status == 2
    assert local.apply("--noop").exit_status == 0
    assert local.apply("--noop", "--detailed-exitcodes").exit_status == 2
    assert local.apply("--detailed-exitcodes").exit_status == 2
    assert local.plan().exit_status == 0


def test_json_has_its_fixed_keys_even_for_bad_input(local):
    local.write("out", "old")
    local.declare("- {file: out, content: new}")
    document = local.plan().document
    assert document["version"] == 1
    assert (
        document["resources"][0].items()
        >= {
            "ref": "file:out",
            "controller": "default",
            "status": "changed",
            "action": "update",
            "refreshed": False,
            "message": None,
            "changes": [{"path": "content", "from": "old", "to": "new"}],
        }.items()
    )
    local.declare("- nonsense: x")
    document = local.plan().document
    assert (document["resources"], len(document["errors"])) == ([], 1)


def test_text_shows_a_line_diff_in_which_users_text_stays_text(local):
    local.write("out", "one\ntwo\n")
    local.declare('- {file: out, content: "one\\n[red]\\e[2J\\n"}')
    assert local.cli("plan", local.manifest).stdout.splitlines() == [
        "~ file:out  update",
        "    content:",
        "        one",
        "      - two",
        "      + [red]\\x1b[2J",
        "",
        "Plan: 1 to change. 0 to create, 1 to update, 0 to delete.",
    ]
    local.env["FORCE_COLOR"] = "1"
    assert click.style("- two", fg="red") in local.cli("plan", local.manifest).stdout


def test_a_terminal_gets_progress_on_standard_error_only(local):
    local.declare("- exec: 'sleep 0.3 # [bold]'")
    ours, theirs = pty.openpty()
    command = [*PROGRAM, "apply", local.manifest, "--format", "json"]
    env = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=env, check=True)
    assert json.loads(done.stdout)["summary"]["changed"] == 1
    os.close(theirs)
    drawn = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(4096):
            drawn += piece
    assert b"exec:sleep 0.3 # [bold]" in drawn


def test_one_cause_is_said_once_however_many_resources_it_fails(local):
    local.declare("- {folder: !template 'f{{ item }}', for_each: [1, 2, 3, 4, 5]}", "- exec: a")
    run = local.cli("plan", local.manifest)
    assert run.exit_status == 1
    assert run.stdout.count("No controller is named") == 1
    assert "job:f1 and 4 more" in run.stdout


def test_a_plan_with_no_controller_is_one_sentence(local):
    casc = local.write("casc.yaml", "jenkins: {systemMessage: hi}\njobs: [{script: job('a')}]")
    reason = "No controller is named; set controller.url or JENKINS_URL, or try --sandbox."
    run = local.cli("plan", casc)
    assert (run.exit_status, run.output) == (1, f"error: {reason}\n")
    assert "setting:jenkins  failed" in local.cli("plan", casc, "-v").stdout
    assert local.cli("plan", casc, "--format", "json")["setting:jenkins"]["message"] == reason


def test_sigterm_ends_the_command_and_starts_nothing_more(local):
    local.declare("- exec: touch started; sleep 600\n- exec: touch second")
    with subprocess.Popen([*PROGRAM, "apply", local.manifest], stdout=subprocess.PIPE) as child:
        eventually(lambda: local.exists("started"))
        child.terminate()
        assert b"stopped before its end" in child.communicate()[0]
    assert (child.returncode, local.exists("second")) == (1, False)


def test_an_overlapping_run_is_refused_clearly(local):
    local.declare("- exec: touch ran")
    with StateDirectory(local.state).locked(0):
        run = local.apply("--lock-timeout", "0")
    assert (run.exit_status, local.exists("ran")) == (1, False)
    assert "another run is using the state directory" in run.stderr


def test_a_newer_state_directory_is_refused(local):
    local.declare("- exec: 'true'")
    StateDirectory(local.state).write("state.json", b'{"version": 99}')
    assert "from a newer jenkins-cm" in local.apply().stderr


def test_validate_needs_no_controller_and_no_environment(local):
    run = local.cli("validate", EXAMPLES / "story" / "jenkins.yaml")
    assert (run.exit_status, run.stdout.split()[-2:]) == (0, ["6", "resources."])
    local.declare("- exce: x")
    (error,) = local.cli("validate", local.manifest, "--format", "json").document["errors"]
    assert (error["file"], error["line"]) == (str(local.manifest), 2)


def test_the_graph_in_each_format(local):
    local.declare("""- {file: 'a"<b>', notify: 'exec:x'}\n- {exec: x}""")
    dot, mermaid = (
        local.cli("graph", local.manifest, "--format", f).stdout for f in ("dot", "mermaid")
    )
    assert 'r0 [label="file:a\\"<b>"];' in dot
    assert "r0 -> r1 [style=dashed" in dot
    assert 'r0["file:a#34;#60;b#62;"]' in mermaid
    assert "r0 -. refresh .-> r1" in mermaid
    edges = local.cli("graph", local.manifest, "--format", "json").document["edges"]
    assert edges == [{"from": "r0", "to": "r1", "refresh": True}]


def test_diff(local):
    one = local.write("a.xml", "<project><description>a</description></project>")
    same = local.write("b.xml", "<project><description>a</description><builders/></project>")
    other = local.write("c.xml", "<project><description>b</description></project>")
    assert local.cli("diff", one, same).exit_status == 0
    run = local.cli("diff", one, other)
    assert (run.exit_status, run.stdout) == (2, 'description: "b" -> "a"\n')
    assert local.cli("diff", one, other, "--ignore", "description").exit_status == 0
    assert local.cli("diff", one, other, "--ignore", "a[").exit_status == 1
    assert "d.xml:2" in local.cli("diff", one, local.write("d.xml", "<a>\n</b>")).stderr


def test_doctor_names_what_the_manifest_lacks(local):
    assert local.cli("--sandbox", "doctor").exit_status == 0
    local.declare("- {user: ann, password: !env ANN_PASSWORD}")
    run = local.cli("doctor", local.manifest, "--sandbox")
    assert run.exit_status == 1
    assert "jenkins.yaml:2 reads $ANN_PASSWORD, which is not set" in run.stdout


def test_the_sandbox_command_serves_until_it_is_stopped(local, tmp_path):
    command = [*PROGRAM, "sandbox", "--port", "0", "--home", tmp_path / "home", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            local.env["JENKINS_URL"] = url = json.loads(server.stdout.readline())["url"]
            local.declare("- num_executors: 7")
            local.converge()
            assert requests.get(f"{url}/api/json", timeout=30).json()["numExecutors"] == 7
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_the_python_api(local):
    local.declare("- {file: out, content: !template '{{ n + 1 }}', tags: t}")
    options = {"vars": {"n": 1}, "tags": "t", "state_dir": local.state}
    assert jenkins_cm.validate(local.manifest, **options) == ["file:out"]
    (resource,) = jenkins_cm.plan(local.manifest, **options).resources
    assert resource.changes == [jenkins_cm.Change("content", None, "2")]
    assert jenkins_cm.apply(local.manifest, **options).summary["changed"] == 1
    assert not jenkins_cm.plan(local.manifest, **options).differs
    local.declare("- nonsense: x")
    with pytest.raises(jenkins_cm.InputError) as caught:
        jenkins_cm.apply(local.manifest)
    assert caught.value.problems[0].location.line == 2


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("agent", "node"),
        ("Agents", "node"),
        ("secret", "credentials"),
        ("roles", "authorization_strategy"),
        ("pipelin", "pipeline"),
    ],
)
def test_a_word_that_names_no_type_leads_to_the_one_that_is_meant(local, word, meant):
    local.declare(f"- {word}: one")
    for run in local.cli("validate", local.manifest), local.cli("types", word):
        assert run.exit_status == 1
        assert f"did you mean '{meant}'?" in run.output
