"""Job DSL scripts, rendered by the real plugin. tests/sources has what needs no Groovy."""

import json
import os
import shutil
import textwrap
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.contract.connected import project
from tests.contract.sources.seed import seed_job
from tests.contract.target import eventually, job_path
from tests.recording.answers import listening
from tests.support import EXAMPLES
from tests.workspace import changes_of

ENTRY = "- {job_dsl: jobs, classpath: src, variables: {TEAM: shop}%s}"
OPEN = ", groovy_sandbox: false"
both_ways = pytest.mark.parametrize("how", ["", OPEN], ids=["sandboxed", "open"])

ESTATE = {
    "jobs/a_folders.groovy": """
        folder(TEAM) { displayName('The shop') }
        folder("$TEAM/tools")
        println "made $TEAM"
        """,
    "jobs/b_jobs.groovy": """
        import acme.Builder
        import local.Names
        def teams = new groovy.json.JsonSlurper().parseText(readFileFromWorkspace('teams.json'))
        teams.each { new Builder(name: Names.of(TEAM, it.name)).build(this) }
        job('shop/template') {
            description('Ünïcode & <markup>')
            logRotator { numToKeep(7) }
            steps { shell(streamFileFromWorkspace('scripts/' + 'prepare.sh').text) }
        }
        job('shop/copy') {
            using('shop/template')
            label('linux')
            publishers { archiveJunit('*.xml') { healthScaleFactor(1.5) } }
            parameters {
                choiceParam('TARGET', ['a', 'b'])
                password {
                    name('KEY')
                    defaultValueAsSecret(hudson.util.Secret.fromString('a-default-password'))
                    description('')
                }
            }
            configure { project ->
                project / quietPeriod << '3'
                project / 'builders' << 'hudson.tasks.Shell' { command "echo $TEAM" }
                project.remove(project / keepDependencies)
                (project / scm).@class = 'hudson.scm.NullSCM'
                project.builders[0].children().each { it.appendNode('unstableReturn', '2') }
            }
        }
        pipelineJob('shop/unapproved') {
            definition { cpsFlowDefinition { script('echo "unapproved"'); sandbox(false) } }
            properties { disableConcurrentBuilds() }
        }
        multibranchPipelineJob('shop/branches') {
            branchSources {
                git { id('fixed'); remote('/nowhere/one.git') }
                branchSource { source { git { remote('/nowhere/two.git') } } }
            }
        }
        matrixJob('shop/matrix') { axes { text('os', 'linux', 'bsd') } }
        """,
    "jobs/c_views.groovy": """
        listView('shop/Builds') {
            jobs { regex('.*-build') }
            statusFilter(StatusFilter.ENABLED)
            columns { status(); name() }
        }
        listView('Everything') { recurse(); jobs { names('shop/copy', 'shop/matrix') } }
        """,
    "jobs/local/Names.groovy": """
        package local
        class Names { static String of(team, name) { "$team/$name-build" } }
        """,
    "src/acme/Builder.groovy": """
        package acme
        class Builder {
            String name
            def build(factory) {
                def text = factory.readFileFromWorkspace('scripts/build.sh')
                factory.job(name) { steps { shell(text) } }
            }
        }
        """,
    "teams.json": '[{"name": "cart"}, {"name": "search"}]',
    "scripts/prepare.sh": b"#!/bin/sh\r\necho '\xc3\xa9' \"$HOME\"\r\n",
    "scripts/build.sh": "make all\n",
}
ITEMS = "tools cart-build search-build template copy unapproved branches matrix".split()  # noqa: SIM905
REFS = {"job:shop", *(f"job:shop/{name}" for name in ITEMS), "view:shop/Builds", "view:Everything"}
SNAPSHOT = """
def (j, found) = [Jenkins.get(), []]
j.rootDir.eachFileRecurse {
    def name = j.rootDir.toPath().relativize(it.toPath()).toString()
    // These two are saved some time after the reset that comes before each test.
    boolean dated = it.file && !(name =~ /LockableResources|^queue.xml/)
    // Jenkins makes its own keys when a page first needs them.
    if (!(name =~ /^(logs|users|secrets)\\b/)) found << "$name ${dated ? it.lastModified() : ''}"
}
def approval = org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval.get()
found += [j.allItems*.fullName, j.views*.viewName, j.queue.items*.task*.name,
    Jenkins.XSTREAM2.toXML(approval),
    org.jenkinsci.plugins.configfiles.GlobalConfigFiles.get().configs*.id]
print found.join('\\n')
"""


@pytest.fixture
def dsl(jenkins, workspace, monkeypatch):
    if not jenkins.real:
        pytest.skip("the sandbox runs no Groovy")
    jenkins.need_plugins("job-dsl")
    (workspace.root / "src").mkdir()
    monkeypatch.chdir(workspace.root)
    return workspace


def write(workspace, files):
    for name, text in files.items():
        workspace.write(name, text if isinstance(text, bytes) else text.removeprefix("\n"))


def script(workspace, text, how=""):
    write(workspace, {"jobs/one.groovy": text})
    workspace.declare(ENTRY % how)


def failure(workspace, text, how=""):
    script(workspace, text, how)
    return failed(workspace)


def failed(workspace):
    """The source's message as a user reads it, from its file and line on."""
    run = workspace.cli("plan", workspace.manifest)
    assert (run.exit_status, run.stdout[:10]) == (1, "! job_dsl:"), run
    return run.stdout.partition("\n")[2].strip()


def builds(jenkins, name):
    eventually(lambda: not jenkins.ui.json("/queue")["items"])
    return jenkins.ui.json(job_path(name))["nextBuildNumber"] - 1


@both_ways
def test_what_a_seed_job_made_is_adopted_with_no_write(jenkins, dsl, how):
    write(dsl, ESTATE)
    with seed_job(jenkins, dsl.root, "jobs/*.groovy", "src", TEAM="shop") as seed:
        seed()
    dsl.declare(ENTRY % how)
    plan = dsl.plan()
    assert (plan.exit_status, set(plan.having("unchanged"))) == (0, REFS), plan


def test_the_scripts_converge_and_an_edit_is_drift(jenkins, dsl):
    write(dsl, ESTATE)
    assert set(dsl.settle(ENTRY % "").changed) == REFS
    assert "<numToKeep>7<" in jenkins.ui.config("shop/copy")
    jenkins.ui.edit("shop/cart-build", "make all", "make less")
    write(dsl, {"teams.json": '[{"name": "cart"}, {"name": "search"}, {"name": "new"}]'})
    plan = dsl.plan()
    assert plan.changed == ["job:shop/cart-build", "job:shop/new-build"]
    dsl.declare(ENTRY % "", "- folder: shop/new-build")
    assert failed(dsl).startswith(
        "jenkins.yaml:2: jobs/b_jobs.groovy:4: job:shop/new-build is already"
    )
    dsl.assert_never_shown("a-default-password")


@both_ways
def test_rendering_writes_nothing_and_names_what_it_leaves(jenkins, dsl, how):
    jenkins.ui.create("old", project())
    write(dsl, ESTATE)
    script(
        dsl,
        """
        job('new') { previousNames('old') }
        queue('new'); queue('old')
        userContent('hello.txt', streamFileFromWorkspace('teams.json'))
        configFiles { customConfig { id('one'); name('One'); comment(''); content('x') } }
        """,
        how,
    )
    before = jenkins.groovy(SNAPSHOT)
    plan = dsl.plan()
    assert set(plan.changed) == {*REFS, "job:new", "build:new"}, plan
    assert [
        text.partition(" is ")[0].partition(",")[0] for text in plan["job_dsl:jobs"]["warnings"]
    ] == [
        "jobs/one.groovy:3: userContent 'hello.txt'",
        "jobs/one.groovy:4: the config file 'one'",
        "jobs/one.groovy: queue('old') starts nothing",
    ]
    assert "does not allow" in failure(dsl, "new File('x')")
    assert jenkins.groovy(SNAPSHOT).splitlines() == before.splitlines()
    assert "pendingSignatures" in before


def test_a_queued_job_is_built_only_when_it_changes(jenkins, dsl):
    text = (
        "job('a') { description('%s'); quietPeriod(0) }\njob('b') { description('%s') }\nqueue('a')"
    )
    for descriptions, count in [("11", 1), ("12", 1), ("22", 2)]:
        script(dsl, text % tuple(descriptions))
        dsl.settle(ENTRY % "")
        assert builds(jenkins, "a") == count


def test_previous_names_keep_the_builds(jenkins, dsl):
    jenkins.ui.create("app-old", project())
    jenkins.ui.build("app-old")
    script(dsl, "folder('F')\njob('F/app') { previousNames(/(F.)?app.*/) }")
    assert dsl.settle(ENTRY % "")["job:F/app"]["action"] == "rename"
    assert builds(jenkins, "F/app") == 1


def test_names_may_start_in_a_folder(jenkins, dsl):
    script(dsl, "folder('/F'); job('a'); job('../b'); job('c') { using('a') }; listView('v')")
    run = dsl.settle(ENTRY % ", relative_to: F")
    assert set(run.changed) == {"job:F", "job:F/a", "job:b", "job:F/c", "view:F/v"}


def test_a_template_on_the_controller_must_be_listed(jenkins, dsl):
    jenkins.ui.create("base", project("from the base"))
    message = failure(dsl, "\n\njob('a') { using('base') }")
    assert message.startswith("jobs/one.groovy:2: no earlier script makes the template 'base'")
    dsl.settle(ENTRY % ", templates: base")
    assert "from the base" in jenkins.ui.config("a")


def test_a_job_that_leaves_the_scripts_is_pruned_and_a_broken_script_prunes_nothing(dsl):
    for text, deleted in [("job('a'); job('b')", []), ("job('a'", []), ("job('a')", ["job:b"])]:
        write(dsl, {"jobs/one.groovy": text})
        dsl.declare(ENTRY % "", top="owner: ci\nprune: true")
        entries = dsl.apply().document["resources"]
        assert [each["ref"] for each in entries if each["action"] == "delete"] == deleted


@pytest.mark.parametrize("writer", ["seed job", "jenkins-cm"])
def test_what_an_update_keeps_and_undoes(jenkins, dsl, writer):
    text = """
        folder('F') { description('%s') }
        job('F/free')
        pipelineJob('F/pipe')
        multibranchPipelineJob('F/multi') {
            description('%s')
            branchSources { branchSource { source { git { remote('/nowhere.git') } } } }
        }
        """

    def update(word):
        script(dsl, text % (word, word))
        if writer == "jenkins-cm":
            return dsl.settle(ENTRY % "")
        with seed_job(jenkins, dsl.root, "jobs/*.groovy") as seed:
            seed()
        return jenkins.ui.delete("seed")

    update("first")
    dsl.settle(
        "- {credentials: c, store: F, kind: secret_text, secret: s3cr3t-text}",
        "- view: F/by-hand",
    )
    jenkins.groovy("Jenkins.get().getItemByFullName('F/multi').with { SCMSources*.id; save() }")
    ids = partial(jenkins.groovy, "print Jenkins.get().getItemByFullName('F/multi').SCMSources*.id")
    before = ids()
    for name in ("free", "pipe"):
        jenkins.ui.do(f"/job/F/job/{name}/disable")
    update("second")
    assert {
        "enabled": [jenkins.ui.json(f"/job/F/job/{job}")["buildable"] for job in ("free", "pipe")],
        "credentials": "<id>c</id>" in jenkins.ui.config("F"),
        "view": "by-hand" in jenkins.ui.config("F"),
        "source ids": ids() == before,
    } == {
        "enabled": [True, True],
        "credentials": True,
        "view": writer == "jenkins-cm",
        "source ids": True,
    }


def test_a_saved_plan_holds_though_jenkins_encrypts_anew_each_time(dsl):
    write(dsl, ESTATE)
    dsl.declare(ENTRY % "")
    assert dsl.plan("--out", "saved.json").exit_status == 2
    run = dsl.cli("apply", "--plan", "saved.json")
    assert run.exit_status == 0, run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("job('a') {\n  steps {\n    shel('x')\n  }\n}", "one.groovy:3: No signature of method"),
        ("job('a')\njob('b' {\n", "one.groovy:3: "),
        ("job('a')\njob(JOB_NAME)", "one.groovy:2: there is no variable 'JOB_NAME'"),
        ("job('a') {\n  description(NOPE)\n}", "one.groovy:2: there is no variable 'NOPE'"),
        ("\n\nimport no.Such", "one.groovy:2: unable to resolve class no.Such"),
        ("job('a') {\n  configure {\n    1 / 0\n  }\n}", "one.groovy:3: ArithmeticException"),
        ("job('a')\nreadFileFromWorkspace('none.sh')", "one.groovy:2: none.sh does not exist"),
        (
            "job('a')\nacme.Odd.go()",
            "src/acme/Odd.groovy:3: Exception: odd (from jobs/one.groovy:2)",
        ),
        ("job('a')\nnew acme.Broken()", "src/acme/Broken.groovy:2: "),
        (
            "job('a') {\n configure { it.a[0]; it.scm.b }\n}",
            "one.groovy:2: the Groovy sandbox cannot",
        ),
        ("job('a')\njob('a:b')", "one.groovy:2: job:a:b: Jenkins does not allow ':'"),
    ],
)
def test_a_fault_has_its_file_and_line(dsl, text, expected):
    write(
        dsl,
        {
            "src/acme/Odd.groovy": "package acme\nclass Odd {\n"
            " static go() { throw new Exception('odd') }\n}",
            "src/acme/Broken.groovy": "package acme\nclass Broken { ) }",
        },
    )
    assert expected in failure(dsl, text)


@pytest.mark.parametrize(
    "text",
    [
        "System.getenv()",
        "jenkins.model.Jenkins.get().setSystemMessage('x')",
        "acme.Reader.go()",
        "job('a') { configure { new File('x') } }",
        "job('a') { configure { it / 'x' { y(new File('x')) } } }",
        "job('a') { properties { disableConcurrentBuilds { new File('x') } } }",
        "jm.getConfig('a')",
        "readFileFromWorkspace('another-job', 'file')",
        "new URL('http://127.0.0.1:9/').text",
        "@Grab('a:b:1') import a.B",
    ],
)
def test_the_groovy_sandbox_holds_and_says_what_to_do(dsl, text):
    write(
        dsl,
        {"src/acme/Reader.groovy": "package acme\nclass Reader { static go() { new File('x') } }"},
    )
    message = failure(dsl, text)
    assert "the Groovy sandbox does not allow this" in message
    assert "groovy_sandbox: false" in message


def test_an_approved_signature_counts_and_has_no_rights(jenkins, dsl):
    jenkins.ui.create("private", project())
    signatures = [
        "staticMethod jenkins.model.Jenkins get",
        "method hudson.model.ItemGroup getItems",
    ]
    text = "job('sees-' + jenkins.model.Jenkins.get().getItems().size())"
    dsl.settle(f"- {{setting: scriptApproval, values: {{approvedSignatures: {signatures}}}}}")
    script(dsl, text)
    assert dsl.plan().changed == ["job:sees-0"]
    script(dsl, text, OPEN)
    assert dsl.plan().changed == ["job:sees-1"]


def test_the_controllers_environment_is_only_for_scripts_outside_the_sandbox(dsl):
    text = "job('a') { description(PATH) }"
    assert "there is no variable 'PATH'" in failure(dsl, text)
    script(dsl, text, OPEN)
    assert dsl.plan().changed == ["job:a"]


@both_ways
def test_a_runaway_script_is_stopped(jenkins, dsl, how):
    write(dsl, {"src/Spin.groovy": "class Spin {\n static go() { while (true) { } }\n}"})
    script(dsl, "job('warm')", how)
    dsl.plan()
    message = failure(dsl, "job('a')\nSpin.go()", f"{how}, timeout: 3")
    assert message.startswith("src/Spin.groovy:2: the scripts did not end within 3 s")
    threads = jenkins.groovy("print Thread.allStackTraces.keySet()*.name")
    assert "jenkins-cm job dsl" not in threads


def test_a_secret_variable_reaches_the_job_and_no_output(jenkins, dsl):
    entry = "- {job_dsl: jobs, variables: {X: !secret %s}}"
    secrets = ["first-s3cr3t-value", "second-s3cr3t-value"]
    write(dsl, {"jobs/one.groovy": "println X\njob('a') { steps { shell(\"use $X\") } }"})
    for secret in secrets:
        assert dsl.settle(entry % secret).changed == ["job:a"]
        assert secret in jenkins.ui.config("a")
    for text in ("throw new Exception(X)", "nothing(X)", "job(X)", "assert X == 'y'", "queue(X)"):
        write(dsl, {"jobs/one.groovy": text})
        assert dsl.plan().exit_status == 1
    dsl.assert_never_shown(*secrets)


def test_scripts_as_windows_saves_them(jenkins, dsl):
    text = "job('é') {\r\n steps { shell(readFileFromWorkspace('a.sh') + Same.text()) }\r\n}\r\n"
    files = {
        "jobs/1 my-jobs.groovy": text.encode("utf-16"),
        "jobs/Same.groovy": "class Same { static text() { 'ü' } }".encode("utf-8-sig"),
        "a.sh": "make ".encode("utf-8-sig"),
    }
    write(dsl, files)
    assert dsl.settle(ENTRY % "").changed == ["job:é"]
    assert "<command>make ü</command>" in jenkins.ui.config("é")


def test_the_example_converges_and_all_its_scripts_take_one_request(dsl):
    shutil.copytree(EXAMPLES / "job-dsl", dsl.root, dirs_exist_ok=True)
    planned = dsl.plan().changed
    assert "build:shop/smoke-test" in planned
    assert dsl.converge().changed == planned
    dsl.assert_quiet()
    with listening() as calls:
        dsl.plan()
    assert [call["verb"] for call, _ in calls].count("job_dsl") == 1


@pytest.fixture
def served(tmp_path):
    """A folder, and its URL. The controller is on this machine."""
    (folder := tmp_path / "served").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def casc(workspace, text):
    workspace.write("casc.yaml", textwrap.dedent(text).removeprefix("\n"))
    workspace.declare("- casc: casc.yaml")


def test_what_configuration_as_code_made_from_jobs_is_adopted(jenkins, dsl, served):
    jenkins.need_plugins("configuration-as-code")
    folder, url = served
    (folder / "far.groovy").write_text('job("$TEAM/far")')
    local = dsl.write("near.groovy", 'job("$TEAM/near")')
    casc(
        dsl,
        f"""
        jobs:
          - providedEnv: {{TEAM: one}}
          - script: >
              folder(TEAM)

              job("^${{TEAM}}/inline") {{
                description('${{UNSET:-a default}}')
              }}
          - url: {url}/far.groovy
          - providedEnv: {{TEAM: two}}
          - script: folder(TEAM)
          - file: {local}
        """,
    )
    jenkins.ui.do("/configuration-as-code/apply", data=dsl.read("casc.yaml"))
    plan = dsl.plan()
    expected = ["job:one", "job:one/inline", "job:one/far", "job:two", "job:two/near"]
    assert (plan.exit_status, plan.having("unchanged")) == (0, expected), plan
    jenkins.ui.edit("one/inline", "a default", "edited")
    drifted = dsl.plan()["job:one/inline"]
    assert changes_of(drifted) == {"description": ("edited", "a default")}
    dsl.write("casc.yaml", dsl.read("casc.yaml").replace("description", "descripton"))
    assert failed(dsl).startswith("casc.yaml:7: No signature of method")


def test_the_controller_reads_a_script_that_is_not_here(jenkins, dsl, served, monkeypatch):
    folder, url = served
    for name in ("a.groovy", "key.txt"):
        (folder / name).write_text("job('a')\nnope()")
    is_file = os.path.isfile
    monkeypatch.setattr(os.path, "isfile", lambda path: is_file(path) and "served" not in str(path))
    for source, expected in [
        ({"file": f"{folder}/a.groovy"}, f"(line 2 of {folder}/a.groovy)"),
        ({"file": f"{folder}/none.groovy"}, "the controller cannot read it"),
        ({"url": f"{url}/none.groovy"}, "cannot read it (status 404)"),
        ({"file": f"{folder}/key.txt"}, "ends in .groovy"),
        ({"url": f"{url}/key.txt?.groovy"}, "ends in .groovy"),
        ({"url": f"file://{folder}/a.groovy"}, "ends in .groovy"),
    ]:
        casc(dsl, f"jobs:\n  - script: job('first')\n  - {json.dumps(source)}")
        message = failed(dsl)
        assert message.startswith("casc.yaml:3: ")
        assert expected in message
