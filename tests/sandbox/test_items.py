import os
import subprocess
import sys

import pytest

from tests.contract.target import SandboxTarget
from tests.sandbox.calls import FOLDER, digest, freestyle, ok, pipeline

PARAMETERS = """<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>
<hudson.model.StringParameterDefinition><name>A</name><defaultValue>a</defaultValue>
</hudson.model.StringParameterDefinition>
<hudson.model.BooleanParameterDefinition><name>B</name></hudson.model.BooleanParameterDefinition>
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>"""


@pytest.mark.parametrize(
    ("version", "as_posted"),
    [("2.555.2", True), ("2.567", True), ("2.555.3", False), ("2.568", False)],
)
def test_the_old_era_serves_what_was_posted_until_a_save(tmp_path, version, as_posted):
    target = SandboxTarget(tmp_path, version=version)
    target.ui.create("app", "<project><!-- note --><noSuchField/></project>")
    target.restart()
    assert ("<!-- note --><noSuchField/>" in target.ui.config("app")) is as_posted
    target.ui.do("/job/app/disable")
    assert "noSuchField" not in target.ui.config("app")
    target.close()


def test_plain_text_is_encrypted_afresh_and_own_ciphertext_is_kept(target):
    declared = freestyle(extra="<authToken>hush</authToken>")
    target.ui.create("app", declared)
    first = target.ui.config("app")
    target.ui.update("app", first)
    assert target.ui.config("app") == first
    target.ui.update("app", declared)
    assert target.ui.config("app") != first


def test_a_context_path_is_part_of_every_url(tmp_path):
    target = SandboxTarget(tmp_path, prefix="ci/jenkins/")
    target.ui.create("app", freestyle())
    assert target.ui.json("/job/app")["url"] == f"{target.url}/job/app/"
    assert target.ui.do("/job/app/disable").headers["Location"] == "/ci/jenkins/job/app/"
    assert (
        target.ui.session.get(target.url.removesuffix("/ci/jenkins") + "/api/json").status_code
        == 404
    )
    target.close()


def test_an_entity_is_never_resolved(target):
    xml = '<!DOCTYPE project [<!ENTITY e "x">]><project><description>&e;</description></project>'
    assert target.ui.post("/createItem?name=app", xml).status_code == 500


@pytest.mark.parametrize(
    ("xml", "result"),
    [
        (freestyle("make"), "SUCCESS"),
        (freestyle("test -f x || exit 1\nmake"), "SUCCESS"),
        (freestyle("make\nexit 1\n"), "FAILURE"),
        (pipeline("echo 'hello'"), "SUCCESS"),
        (pipeline("node {\n  error('no')\n}"), "FAILURE"),
        (pipeline("unstable 'hm'"), "UNSTABLE"),
        (pipeline("echo 'hello'", sandbox="false"), "FAILURE"),
    ],
)
def test_a_result_is_read_off_the_last_line(target, xml, result):
    target.ui.create("app", xml)
    assert target.ui.build("app")["result"] == result


def test_a_moved_job_keeps_its_builds_and_their_parameters(target):
    target.ui.create("F", FOLDER)
    target.ui.create("app", freestyle(extra=PARAMETERS))
    target.ui.build("app", B="true", UNKNOWN="x")
    target.ui.do("/job/app/move/move?destination=/F")
    (build,) = target.ui.json("/job/F/job/app", tree="builds[actions[parameters[name,value]]]")[
        "builds"
    ]
    assert {each["name"]: each["value"] for each in build["actions"][0]["parameters"]} == {
        "A": "a",
        "B": True,
    }


def test_builds_wait_while_the_controller_quiets_down(target):
    target.ui.create("app", freestyle())
    target.ui.do("/quietDown")
    first, second = (target.ui.do("/job/app/build").headers["Location"] for _ in range(2))
    assert first == second
    assert target.ui.json("/job/app")["inQueue"]


def test_job_builder_seeds_folders_jobs_and_views(target, tmp_path):
    pytest.importorskip("jenkins_jobs")
    (tmp_path / "jobs.yaml").write_text(
        "- job: {name: team, project-type: folder}\n"
        "- job: {name: app, folder: team, builders: [shell: make]}\n"
        "- view: {name: Apps, view-type: list, regex: '.*'}\n"
    )
    (tmp_path / "jjb.ini").write_text(
        f"[jenkins]\nurl={target.url}\nuser=admin\npassword={target.password}\n"
    )
    command = [sys.executable, "-m", "jenkins_jobs", "--conf", "jjb.ini", "update", "jobs.yaml"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "<command>make</command>" in target.ui.config("team/app")
    assert [job["name"] for job in target.ui.json("/view/Apps")["jobs"]] == ["team"]


def test_a_new_items_secret_is_encrypted_afresh_at_each_start_until_a_save(target):
    target.ui.create("app", freestyle(extra="<authToken>hush</authToken>"))
    created = target.ui.config("app")
    target.restart()
    restarted = target.ui.config("app")
    assert restarted != created
    assert digest("hush") in ok(target.ui, "read", target="item:app")["xml"]
    target.ui.update("app", restarted)
    target.restart()
    assert target.ui.config("app") == restarted
