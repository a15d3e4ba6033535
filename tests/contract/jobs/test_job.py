"""A job is quiet when it matches, and every real difference is seen and corrected."""

from typing import ClassVar

import pytest
from lxml import etree

from tests.contract.jobs import configs
from tests.contract.jobs.configs import (
    MISSING_STEP,
    PASSWORD,
    assert_quiet_with_and_without_state,
    folder,
    job,
    multibranch,
    parameter,
    paths_of,
    pipeline,
    project,
    shell,
)
from tests.contract.lifecycle import Lifecycle
from tests.workspace import Workspace

admin, seeder, either, old_jenkins = (
    configs.admin,
    configs.seeder,
    configs.either,
    configs.old_jenkins,
)

TIMER = (
    "<triggers><hudson.triggers.TimerTrigger><spec>0 0 1 1 *</spec>"
    "</hudson.triggers.TimerTrigger></triggers>"
)
POLLING = "<triggers><hudson.triggers.SCMTrigger><spec/></hudson.triggers.SCMTrigger></triggers>"
MATRIX = (
    "<matrix-project><description>one</description><axes><hudson.matrix.TextAxis><name>X</name>"
    "<values><string>a</string></values></hudson.matrix.TextAxis></axes>"
    "<builders/><publishers/><buildWrappers/></matrix-project>"
)
ORGANIZATION = (
    "<jenkins.branch.OrganizationFolder><description>one</description>"
    "</jenkins.branch.OrganizationFolder>"
)
TYPES = {
    "freestyle": project(),
    "pipeline": pipeline(more="<description>one</description>"),
    "matrix": MATRIX,
    "folder": folder("one"),
    "multibranch": multibranch(),
    "organization": ORGANIZATION,
}


class TestJob(Lifecycle):
    ref = "job:Team/app"
    prerequisites = job("Team", folder())
    declared = "- job: Team/app\n  config_file: app.xml\n  enable: true"
    absent = job("Team/app", ensure="absent")
    files: ClassVar = {"app.xml": project()}
    drifted_paths = ("description",)
    pulled = ("one => two",)

    def drift(self, jenkins):
        jenkins.ui.edit("Team/app", ">one<", ">two<")

    def observe(self, jenkins):
        if jenkins.ui.exists("Team/app"):
            return jenkins.ui.json("/job/Team/job/app")["description"]
        return None


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_of_item_is_quiet_and_corrected(jenkins, either, kind):
    if kind == "matrix":
        jenkins.need_plugins("matrix-project")
    either.declare(job("app", TYPES[kind]))
    assert either.converge()["job:app"]["action"] == "create"
    assert_quiet_with_and_without_state(either)
    jenkins.ui.edit("app", ">one<", ">two<")
    assert either.plan()["job:app"]["changes"] == [
        {"path": "description", "from": "two", "to": "one"}
    ]
    assert either.converge().changed == ["job:app"]
    assert jenkins.ui.json("/job/app")["description"] == "one"
    either.assert_quiet()


def test_a_new_matrix_project_gets_its_execution_strategy(jenkins, either):
    jenkins.need_plugins("matrix-project")
    strategy = (
        '<executionStrategy class="hudson.matrix.DefaultMatrixExecutionStrategyImpl">'
        "<runSequentially>true</runSequentially></executionStrategy><builders/>"
    )
    either.declare(job("app", MATRIX.replace("<builders/>", strategy)))
    either.converge()
    assert "<runSequentially>true<" in jenkins.ui.config("app")
    assert_quiet_with_and_without_state(either)


def test_plugin_versions_comments_and_field_order_are_no_drift(jenkins, either):
    jenkins.ui.create("app", pipeline(more="<description>d</description>"))
    either.declare(
        job(
            "app",
            '<?xml version="1.0"?>\n<flow-definition plugin="workflow-job@1.0"><!-- hello -->'
            '<definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition" '
            'plugin="workflow-cps@2.0"><sandbox>true</sandbox><script>echo 1</script></definition>'
            "<description>d</description></flow-definition>",
        )
    )
    either.assert_quiet()


@pytest.mark.parametrize("spelling", ["it&apos;s &lt;", "it's &#60;", "<![CDATA[it's <]]>"])
def test_the_spelling_of_a_text_is_no_drift(jenkins, either, spelling):
    jenkins.ui.create("app", project("it's &lt;"))
    either.declare(job("app", project(spelling)))
    either.assert_quiet()


def test_a_text_that_reads_like_an_entity_differs_from_the_character(jenkins, either):
    jenkins.ui.create("app", project("&lt;"))
    either.declare(job("app", project("&amp;lt;")))
    assert paths_of(either.converge()["job:app"]) == ["description"]
    assert jenkins.ui.json("/job/app")["description"] == "&lt;"


def test_awkward_characters_are_stored_whole_and_then_quiet(jenkins, either):
    text = 'café 日本 🚀&#xd;\n\ttab &amp; &#x1b;[31m ${X} \\ "q"'
    either.write("app.xml", f"<?xml version='1.1' encoding='UTF-8'?>{project(text)}".encode())
    either.declare(job("café c++ (v2)", config_file="app.xml"))
    either.converge()
    stored = jenkins.ui.json("/job/café c++ (v2)".replace("+", "%2B"))["description"]
    assert stored == 'café 日本 🚀\r\n\ttab & \x1b[31m ${X} \\ "q"'
    assert_quiet_with_and_without_state(either)


def test_a_name_in_another_letter_case_is_the_same_job(jenkins, either):
    jenkins.ui.create("Team", folder())
    jenkins.ui.create("Team/Inner", folder())
    jenkins.ui.create("Team/Inner/App", project())
    either.declare(job("team/inner", folder()), job("team/inner/app", project()))
    assert_quiet_with_and_without_state(either)
    either.declare(
        job("team/inner", folder()),
        job("team/inner/app", project("two")),
        job("team/inner/new", project()),
    )
    assert either.converge().changed == ["job:team/inner/app", "job:team/inner/new"]
    children = jenkins.ui.json("/job/Team/job/Inner", tree="jobs[name]")["jobs"]
    assert [child["name"] for child in children] == ["App", "new"]


@pytest.mark.parametrize("enable", [True, False, "true"])
def test_enable_means_nothing_to_a_folder(jenkins, either, enable):
    either.declare(
        job("Team", folder(), enable=enable, notify="exec:fire"),
        "- {exec: fire, command: 'true', refreshonly: true}",
    )
    assert either.converge().refreshed == ["exec:fire"]
    assert_quiet_with_and_without_state(either)


@pytest.mark.parametrize("kind", ["freestyle", "pipeline", "multibranch"])
@pytest.mark.parametrize("enable", [True, False])
def test_enable_wins_over_the_xml(jenkins, either, kind, enable):
    contrary = f"</description><disabled>{str(enable).lower()}</disabled>"
    either.declare(job("app", TYPES[kind].replace("</description>", contrary), enable=enable))
    disabled = f"<disabled>{str(not enable).lower()}</disabled>"
    either.converge()
    assert disabled in jenkins.ui.config("app")
    assert_quiet_with_and_without_state(either)

    jenkins.ui.do("/job/app/disable" if enable else "/job/app/enable")
    changes = either.converge()["job:app"]["changes"]
    assert changes == [{"path": "enable", "from": not enable, "to": enable}]
    jenkins.ui.edit("app", ">one<", ">two<")
    assert paths_of(either.converge()["job:app"]) == ["description"]
    assert disabled in jenkins.ui.config("app")
    either.assert_quiet()


def test_enable_alone_manages_only_that(jenkins, either):
    either.declare(job("app", enable=False), top="owner: team")
    assert "config_file" in either.apply()["job:app"]["message"]
    jenkins.ui.create("app", project("theirs"))
    assert paths_of(either.converge()["job:app"]) == ["enable"]
    found = jenkins.ui.json("/job/app")
    assert (found["disabled"], found["description"]) == (True, "theirs")
    assert_quiet_with_and_without_state(either)


def test_a_job_disabled_in_the_ui_is_drift(jenkins, either):
    either.declare(job("app", project()))
    either.converge()
    jenkins.ui.do("/job/app/disable")
    assert paths_of(either.converge()["job:app"]) == ["disabled"]
    assert jenkins.ui.json("/job/app")["disabled"] is False


def test_without_replace_a_job_is_only_created(jenkins, either):
    either.declare(job("app", project(), replace=False))
    either.converge()
    jenkins.ui.edit("app", ">one<", ">two<")
    assert_quiet_with_and_without_state(either)


def test_ignored_parts_are_neither_compared_nor_written(jenkins, either):
    jenkins.ui.create("app", project("theirs"))
    either.declare(job("app", project("ours"), ignore=["description"]))
    either.assert_quiet()
    either.declare(job("app", project("ours", shell("new")), ignore=["description"]))
    assert len(either.converge()["job:app"]["changes"]) == 1
    assert ">theirs<" in jenkins.ui.config("app")
    assert ">new<" in jenkins.ui.config("app")


def test_show_diff_false_hides_the_values(jenkins, either):
    jenkins.ui.create("app", project("old-words"))
    either.declare(job("app", project("new-words"), show_diff=False))
    assert paths_of(either.converge()["job:app"]) == ["description"]
    either.assert_never_shown("old-words", "new-words")


def test_a_job_deleted_in_the_ui_comes_back_whatever_the_state_says(jenkins, either):
    either.declare(job("app", project()))
    either.converge()
    either.assert_quiet()
    jenkins.ui.delete("app")
    assert either.converge()["job:app"]["action"] == "create"
    assert jenkins.ui.exists("app")


@pytest.mark.parametrize(
    ("before", "after", "gone"),
    [
        pytest.param(
            project(builders=shell("aa", "bb")), project(builders=shell("aa")), ">bb<", id="builder"
        ),
        pytest.param(project(more=parameter()), project(), "KEY", id="parameter"),
        pytest.param(project(more=TIMER), project(), "TimerTrigger", id="trigger"),
        pytest.param(project(more=POLLING), project(), "SCMTrigger", id="empty trigger"),
        pytest.param(
            project(builders=shell("a\n b")),
            project(builders=shell("a\nb")),
            "\n b",
            id="indentation",
        ),
        pytest.param(pipeline(more=parameter()), pipeline(), "KEY", id="pipeline parameter"),
    ],
)
def test_what_leaves_the_xml_leaves_the_job(jenkins, either, before, after, gone):
    either.declare(job("app", before))
    either.converge()
    assert gone in jenkins.ui.config("app")
    either.declare(job("app", after))
    assert either.converge().changed == ["job:app"]
    assert gone not in jenkins.ui.config("app")
    either.declare(job("app", before))
    assert either.converge().changed == ["job:app"]
    assert gone in jenkins.ui.config("app")


def test_swapped_build_steps_are_drift(jenkins, either):
    either.declare(job("app", project(builders=shell("a", "b"))))
    either.converge()
    jenkins.ui.update("app", project(builders=shell("b", "a")))
    assert either.converge().changed == ["job:app"]
    stored = etree.fromstring(jenkins.ui.config("app").partition("?>")[2])
    assert stored.xpath("//command/text()") == ["a", "b"]


def test_another_type_is_an_error_and_nothing_is_deleted(jenkins, either):
    jenkins.ui.create("app", project())
    either.declare(job("app", pipeline()))
    for run in (either.plan(), either.apply()):
        assert run.exit_status == 1
        assert "flow-definition" in run["job:app"]["message"]
        assert "ensure: absent" in run["job:app"]["message"]
    assert "<project>" in jenkins.ui.config("app")


def test_a_missing_folder_is_named(either):
    either.declare(job("Nowhere/app", project()))
    assert "'Nowhere' does not exist" in either.plan()["job:Nowhere/app"]["message"]


def test_a_missing_plugin_fails_by_name_before_any_write(jenkins, admin):
    jenkins.ui.create("old", project())
    lossy = project("two", MISSING_STEP)
    admin.declare(job("new", lossy), job("old", lossy), job("fine", project()))
    for run in (admin.plan(), admin.apply(), admin.apply()):
        assert run.having("failed") == ["job:new", "job:old"]
        assert "no-such-plugin" in run["job:new"]["message"]
        assert "org.example.Step" in run["job:old"]["message"]
    assert not jenkins.ui.exists("new")
    assert ">one<" in jenkins.ui.config("old")
    assert jenkins.ui.exists("fine")


def test_a_trigger_with_a_bad_schedule_is_not_lost_in_silence(jenkins, either):
    if either.env["JENKINS_USER_ID"] == "seeder":
        jenkins.need_configs_from_memory()
    either.declare(job("app", project(more=TIMER.replace("0 0 1 1 *", "sometimes"))))
    message = either.apply()["job:app"]["message"]
    assert "TimerTrigger" in message
    assert "its values" in message


def test_a_missing_type_fails_by_name(either):
    either.declare(job("app", '<org.example.Kind plugin="no-such-plugin@1"/>'))
    assert "no-such-plugin" in either.apply()["job:app"]["message"]


def test_without_administer_a_missing_plugin_fails_again_without_a_write(jenkins, seeder):
    jenkins.need_configs_from_memory()
    seeder.declare(job("app", project(builders=MISSING_STEP)))
    assert "no-such-plugin" in seeder.apply()["job:app"]["message"]
    for run in (seeder.plan(), seeder.apply()):
        assert (run.exit_status, run["job:app"]["action"]) == (1, None)
        assert "no-such-plugin" in run["job:app"]["message"]
    jenkins.restart()  # Which may have brought the plugin.
    assert seeder.plan()["job:app"]["action"] == "update"


def test_a_missing_plugin_fails_a_job_that_is_only_created(jenkins, either):
    if either.env["JENKINS_USER_ID"] == "seeder":
        jenkins.need_configs_from_memory()
    either.declare(job("app", project(builders=MISSING_STEP), replace=False))
    assert "no-such-plugin" in either.apply()["job:app"]["message"]


def test_a_dropped_field_warns_and_is_not_written_for_ever(jenkins, either):
    if either.env["JENKINS_USER_ID"] == "seeder":
        jenkins.need_configs_from_memory()
    either.declare(job("app", project(more="<noSuchField>1</noSuchField>")))
    assert "noSuchField" in either.converge().output
    either.assert_quiet()
    either.forget_state()
    assert either.converge().changed == []
    either.assert_quiet()


def test_an_unsandboxed_script_earns_a_warning(either):
    either.declare(job("app", pipeline(sandbox="false")))
    assert "approv" in either.converge().output
    assert "approv" not in either.converge().output


def test_a_plan_queues_no_script_for_approval(jenkins, admin):
    if not jenkins.real:
        pytest.skip("only a real controller keeps scripts for approval")
    admin.declare(job("app", pipeline("echo 'only planned'", sandbox="false")))
    assert admin.plan().changed == ["job:app"]
    assert "only planned" not in jenkins.ui.text("/scriptApproval/")


class TestSecrets:
    @staticmethod
    def declare(workspace, secret, description="one"):
        workspace.env["KEY"] = secret
        workspace.write("app.xml", project(description, more=parameter("Password")))
        workspace.declare(
            f"""
            - job: app
              config_file: app.xml
              secrets: {{"{PASSWORD}": !env KEY}}
            """
        )

    def test_the_same_secret_is_no_drift_and_a_changed_one_is(self, jenkins, either):
        self.declare(either, "first-secret")
        either.converge()
        either.assert_quiet()
        self.declare(either, "second-secret")
        (path,) = paths_of(either.converge()["job:app"])
        assert path.endswith("defaultValue")
        either.assert_quiet()

        jenkins.ui.update("app", project(more=parameter("Password", default="third-secret")))
        assert paths_of(either.converge()["job:app"]) == [path]
        jenkins.ui.edit("app", ">one<", ">two<")
        assert paths_of(either.converge()["job:app"]) == ["description"]
        secrets = ("first-secret", "second-secret", "third-secret")
        either.assert_never_shown(*secrets, "{AQAAAB", "{hmac")
        stored = b"".join(file.read_bytes() for file in either.state.rglob("*") if file.is_file())
        assert not [secret for secret in secrets if secret.encode() in stored]

    def test_a_secret_stays_quiet_across_a_restart(self, jenkins, either):
        self.declare(either, "first-secret")
        either.converge()
        jenkins.restart()
        either.assert_quiet()

    def test_a_plain_secret_in_the_xml_is_compared_and_never_shown(self, either):
        for secret in ("first-secret", "second-secret"):
            either.declare(job("app", project(more=parameter("Password", default=secret))))
            assert either.converge().changed == ["job:app"]
            either.assert_quiet()
        either.assert_never_shown("first-secret", "second-secret")

    def test_an_administrator_needs_no_state_to_compare(self, admin):
        self.declare(admin, "first-secret")
        admin.converge()
        admin.forget_state()
        admin.assert_quiet()
        admin.forget_state()
        self.declare(admin, "second-secret")
        assert admin.plan().changed == ["job:app"]

    def test_with_neither_state_nor_administer_it_says_what_it_cannot_know(self, jenkins, seeder):
        jenkins.need_configs_from_memory()
        self.declare(seeder, "first-secret")
        seeder.converge()
        seeder.forget_state()
        for run in (seeder.converge(), seeder.converge()):
            assert run.changed == []
            assert "cannot be compared" in run.output
        self.declare(seeder, "second-secret")
        assert seeder.converge().changed == ["job:app"]
        assert "cannot be compared" not in seeder.converge().output

    def test_null_leaves_the_live_secret_alone(self, admin, either):
        self.declare(admin, "first-secret")
        admin.converge()
        xml = project("two", more=parameter("Password"))
        either.declare(job("app", xml, secrets={PASSWORD: None}))
        assert paths_of(either.converge()["job:app"]) == ["description"]
        self.declare(admin, "first-secret", "two")
        admin.assert_quiet()

    def test_a_login_that_sees_them_masked_plans_and_says_so(self, jenkins, admin, tmp_path):
        jenkins.need_configs_from_memory()
        self.declare(admin, "first-secret")
        admin.converge()
        reader = Workspace(tmp_path / "reader", jenkins)
        configs.log_in(reader, jenkins, "reader", ["Overall/Read", "Job/Read", "Job/ExtendedRead"])
        self.declare(reader, "first-secret")
        for run in (reader.plan(), reader.plan()):
            assert run.exit_status == 0, run
            assert "cannot be compared" in run.output


class TestOlderEra:
    @pytest.fixture
    def jenkins(self, old_jenkins):
        return old_jenkins

    def test_a_job_is_quiet_before_and_after_jenkins_saves_it(self, jenkins, either):
        xml = project(more=parameter("Password", default="a-secret"))
        jenkins.ui.create("app", xml)
        either.declare(job("app", xml))
        assert "a-secret" in jenkins.ui.config("app")
        either.assert_quiet()
        jenkins.ui.do("/job/app/disable")
        jenkins.ui.do("/job/app/enable")
        assert "a-secret" not in jenkins.ui.config("app")
        assert either.converge().changed == []

    def test_a_plain_secret_reaches_neither_output_nor_backup(self, jenkins, either):
        jenkins.ui.create("app", project(more=parameter("Password", default="first-secret")))
        TestSecrets.declare(either, "second-secret")
        assert either.converge().changed == ["job:app"]
        assert "second-secret" not in jenkins.ui.config("app")
        either.assert_never_shown("first-secret", "second-secret")
        (backup,) = either.state.glob("backups/*/*/*")
        assert "first-secret" not in backup.read_text()

    def test_an_administrator_sees_past_the_posted_text(self, jenkins, admin):
        jenkins.ui.create("app", project(builders=MISSING_STEP))
        admin.declare(job("app", project(builders=MISSING_STEP)))
        assert "no-such-plugin" in admin.plan()["job:app"]["message"]
