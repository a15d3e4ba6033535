"""The jobs of the benchmark, in each tool's own form, and the commands that run each tool."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import requests

BIN = Path(sys.executable).parent
ROOT_FOLDER = "benchmark"
JOBS_IN_A_FOLDER = 100

PLAIN_LOOP = """
import os, pathlib, sys, jenkins
env = os.environ
server = jenkins.Jenkins(env["JENKINS_URL"], env["JENKINS_USER_ID"], env["JENKINS_API_TOKEN"])
differing = 0
for name in pathlib.Path("names").read_text().split():
    differing += server.get_job_config(name) != pathlib.Path("xml", name, "config.xml").read_text()
print(differing)
"""
BARE_READ = "Jenkins.get().allItems.each { out.print(Items.XSTREAM2.toXML(it)) }; null"


@dataclass
class Timing:
    seconds: float
    cpu: float
    megabytes: float
    stdout: str

    @property
    def changed(self):
        return json.loads(self.stdout)["summary"]["changed"]


def timed(command, cwd=None, env=None):
    """The whole process, from its start."""
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.PIPE, text=True
    ) as child:
        stdout = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{command} ended with {child.returncode}\n{stdout[-2000:]}")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return Timing(seconds, cpu, usage.ru_maxrss / 1024, stdout)


class Workload:
    """Freestyle jobs of about 4 kB. Job Builder renders them, so all tools have the same XML."""

    def __init__(self, folder, size, login):
        self.folder, self.size, self.login = folder, size, login
        folder.mkdir()
        teams = [f"{ROOT_FOLDER}/team-{n}" for n in range(-(-size // JOBS_IN_A_FOLDER))]
        self.folders = [ROOT_FOLDER, *teams]
        self.jobs = [f"{teams[n // JOBS_IN_A_FOLDER]}/job-{n}" for n in range(size)]
        definitions = [{"job": {"name": name, "project-type": "folder"}} for name in self.folders]
        definitions.append({"job-template": _template()})
        definitions.append({"project": {"name": "all", "path": self.jobs, "jobs": ["{path}"]}})
        (folder / "jobs.yaml").write_text(json.dumps(definitions))
        (folder / "names").write_text("\n".join(self.jobs))
        self._job_builder("http://127.0.0.1:1", "test", "--config-xml", "-o", "xml", "jobs.yaml")
        entries = "".join(
            f"  - job: {name}\n    config_file: xml/{name}/config.xml\n"
            for name in [*self.folders, *self.jobs]
        )
        (folder / "jenkins.yaml").write_text(f"resources:\n{entries}")
        (folder / "from-yaml.yaml").write_text("resources: [job_builder: jobs.yaml]")
        self.job_bytes = (folder / "xml" / self.jobs[0] / "config.xml").stat().st_size

    def ours(self, url, *flags, state="state", login=None, manifest="jenkins.yaml"):
        command = [BIN / "jenkins-cm", "apply", manifest, "--format", "json", "--state-dir", state]
        return timed([*command, *flags], self.folder, _environment(url, login or self.login))

    def fleet(self, urls):
        controllers = json.dumps({f"c{n}": {"url": url} for n, url in enumerate(urls)})
        (self.folder / "fleet.yaml").write_text(
            f"controllers: {controllers}\ninclude: jenkins.yaml"
        )
        return self.ours(urls[0], manifest="fleet.yaml")

    def job_builder(self, url, workers):
        return self._job_builder(
            url, "--ignore-cache", "update", "--workers", str(workers), "jobs.yaml"
        )

    def job_builder_folders(self, url):
        """Its workers race, and fail on a job whose folder is not there yet."""
        self._job_builder(url, "--ignore-cache", "update", "jobs.yaml", *self.folders)

    def bare_read(self, url):
        """One script that writes every job's XML. Only the request is timed."""
        started = time.perf_counter()
        answer = requests.post(f"{url}/scriptText", {"script": BARE_READ}, auth=self.login)
        seconds = time.perf_counter() - started
        assert answer.content.count(b"</project>") >= self.size, answer.text[:500]
        return Timing(seconds, 0, 0, "")

    def plain_loop(self, url):
        return timed([sys.executable, "-c", PLAIN_LOOP], self.folder, _environment(url, self.login))

    def _job_builder(self, url, *arguments):
        user, token = self.login
        settings = (
            f"[jenkins]\nurl={url}\nuser={user}\npassword={token}\nquery_plugins_info=False\n"
        )
        (self.folder / "jjb.ini").write_text(settings)
        command = [BIN / "jenkins-jobs", "--conf", "jjb.ini", "-l", "error", *arguments]
        env = {"XDG_CACHE_HOME": str(self.folder / "cache"), "PYTHONWARNINGS": "ignore"}
        return timed(command, self.folder, env)


def _environment(url, login):
    return {"JENKINS_URL": url, "JENKINS_USER_ID": login[0], "JENKINS_API_TOKEN": login[1]}


def _template():
    script = "\n".join(f"./build.sh --part {n} --of {{path}} --verbose" for n in range(9))
    return {
        "name": "{path}",
        "description": "Builds and tests {path}.",
        "node": "linux",
        "properties": [{"build-discarder": {"days-to-keep": 30, "num-to-keep": 50}}],
        "parameters": [
            {"string": {"name": "BRANCH", "default": "main", "description": "What to build"}},
            {"bool": {"name": "CLEAN", "default": True, "description": "Start afresh"}},
            {"choice": {"name": "TARGET", "choices": ["dev", "staging"], "description": "Where"}},
        ],
        "builders": [{"shell": script}, {"shell": script.replace("build", "check")}],
        "publishers": [
            {"archive": {"artifacts": "dist/**", "allow-empty": True}},
            {"email": {"recipients": "team@example.org"}},
        ],
    }
