"""Each example passes its own tool, and the commands in it work on a sandbox."""

import configparser
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from jenkins_cm.cli import main
from jenkins_cm.sandbox import Sandbox
from tests.support import EXAMPLES, ROOT
from tests.tools import BIN, passes, run, tool

HERE = EXAMPLES / "scheduling"


@pytest.fixture
def work(local, tmp_path):
    shutil.copy(HERE / "jenkins.yaml", local.root)
    with Sandbox(tmp_path / "controller") as sandbox:
        local.env["JENKINS_URL"] = sandbox.url
        yield local


def documents(name):
    return list(yaml.safe_load_all((HERE / name).read_text()))


def placed(words, workspace):
    """A container's or a unit's paths, moved into the workspace."""
    places = r"(?<![\w/])(/manifest|/etc/jenkins-cm|/state|%S)(?=/)"
    return [re.sub(places, str(workspace.root), word) for word in words]


def exec_start(name):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(HERE / "systemd" / name)
    return shlex.split(unit["Service"]["ExecStart"])[1:]


def test_systemd_has_no_complaint_about_the_units(tmp_path):
    for unit in (HERE / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/local/bin", str(BIN)))
    output = passes("systemd-analyze", "verify", *tmp_path.iterdir())
    assert "jenkins-cm" not in output


def test_the_units_commands_work(work):
    assert work.cli(*placed(exec_start("jenkins-cm.service"), work)).exit_status == 0
    work.assert_quiet()
    name, *arguments = exec_start("jenkins-cm-watch.service")
    parsed = main.get_command(None, name).make_context(name, arguments).params
    assert parsed["listen"] == ("127.0.0.1", 9118)


def test_hadolint_accepts_the_dockerfiles():
    passes("hadolint", HERE / "Dockerfile", HERE / "contract" / "Dockerfile")


def test_the_kubernetes_objects_fit_the_api():
    passes("kubernetes-validate", "--strict", *(HERE / "kubernetes").iterdir())


def test_the_cron_jobs_command_works(work):
    job = documents("kubernetes/cronjob.yaml")[1]["spec"]["jobTemplate"]["spec"]
    (container,) = job["template"]["spec"]["containers"]
    assert work.cli(*placed(container["command"][1:], work)).exit_status == 0
    work.assert_quiet()


def test_the_indexed_jobs_pods_cover_the_fleet_once(local, tmp_path):
    config, job = documents("kubernetes/indexed-job.yaml")
    (container,) = job["spec"]["template"]["spec"]["containers"]
    manifest = config["data"]["jenkins.yaml"]
    with Sandbox(tmp_path / "a") as a, Sandbox(tmp_path / "b") as b, Sandbox(tmp_path / "c") as c:
        urls = iter(each.url for each in (a, b, c))
        local.write("jenkins.yaml", re.sub(r"https://[\w.]+", lambda _: next(urls), manifest))
        touched = []
        for index in range(job["spec"]["completions"]):
            env = dict.fromkeys(re.findall(r"\w+_TOKEN", manifest), "unused")
            env |= {"JOB_COMPLETION_INDEX": str(index), "JENKINS_USER_ID": "admin"}
            passes(*placed(container["command"] + container["args"], local), env=env)
            touched.append([bool(each.writes) for each in (a, b, c)].count(True))
    assert touched == [1, 2, 3]


def test_groovy_compiles_the_jenkinsfile(tmp_path):
    shutil.copy(HERE / "Jenkinsfile", tmp_path / "Jenkinsfile.groovy")
    java_home = os.environ.get("JAVA_HOME") or str(Path(tool("java")).resolve().parents[1])
    passes("groovyc", "Jenkinsfile.groovy", cwd=tmp_path, env={"JAVA_HOME": java_home})


def test_actionlint_accepts_the_workflows():
    passes("actionlint", *EXAMPLES.glob("*/github-actions.yaml"))


def test_the_workflows_steps_plan_and_apply_the_plan(work):
    jobs = documents("github-actions.yaml")[0]["jobs"]
    env = work.env | {"GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output"}

    def step(name):
        (script,) = (each["run"] for each in jobs[name]["steps"] if each.get("id") == name)
        return run("bash", "-ec", script, env=env, cwd=work.root).returncode

    assert [step("plan"), step("apply"), step("plan")] == [0, 0, 0]
    assert work.read("output") == "differs=true\n"
    assert "`job:Platform`" in work.read("summary") and "No changes" in work.read("summary")
    work.write("jenkins.yaml", "resources: [")
    assert step("plan") == 1


def test_pre_commit_stops_a_commit_with_broken_xml(local, tmp_path):
    tool("git")
    env = {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    passes("pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml", env=env)
    passes("pre-commit", "validate-config", HERE / "pre-commit-config.yaml", env=env)
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (use,) = documents("pre-commit-config.yaml")[0]["repos"][0]["hooks"]
    assert use["id"] == hook["id"]
    # The installed jenkins-cm stands in for the one that pre-commit would install.
    hooks = [hook | use | {"language": "system"}]
    local.write(
        ".pre-commit-config.yaml", yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})
    )
    local.declare("- {job: a, config_file: a.xml}", "- {user: johndoe, password: !env NOT_SET}")
    passes("git", "init", "-q", cwd=local.root)
    for xml, status in (("<project/>", 0), ("<project>", 1)):
        local.write("a.xml", xml)
        passes("git", "add", ".", cwd=local.root)
        done = run("pre-commit", "run", cwd=local.root, env=env)
        assert done.returncode == status and ("a.xml:1" in done.stdout) == bool(status), done.stdout
