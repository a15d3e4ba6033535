"""An update, a rename or a delete loses nothing that was not asked for, and can be undone."""

import re
import stat

import pytest

from tests.contract.jobs import configs
from tests.contract.jobs.configs import (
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
from tests.contract.target import eventually, job_path

admin, seeder, either = configs.admin, configs.seeder, configs.either

CREDENTIALS = (
    "<com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl><scope>GLOBAL</scope>"
    "<id>git</id><username>bot</username><password>folder-secret</password>"
    "</com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl>"
)
STORE = "/job/Team/credentials/store/folder/domain/_"
# What `properties([parameters(…)])` in a Jenkinsfile leaves in its job.
TRACKER = (
    "<actions><org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction>"
    "<jobPropertyDescriptors><string>hudson.model.ParametersDefinitionProperty</string>"
    "</jobPropertyDescriptors>"
    "</org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction></actions>"
)


def ciphertexts(xml):
    return re.findall(r"\{AQAAAB[^}]*\}", xml)


def test_an_updated_folder_keeps_its_credentials_views_and_children(jenkins, either):
    either.declare(job("Team", folder("one")))
    either.converge()
    jenkins.ui.do(f"{STORE}/createCredentials", CREDENTIALS)
    jenkins.ui.do("/job/Team/createView?name=Mine", "<hudson.model.ListView/>")
    jenkins.ui.create("Team/child", project())
    assert_quiet_with_and_without_state(either)

    either.declare(job("Team", folder("two")))
    assert paths_of(either.converge()["job:Team"]) == ["description"]
    found = jenkins.ui.json("/job/Team", tree="description,views[name],jobs[name]")
    assert found["description"] == "two"
    assert [view["name"] for view in found["views"]] == ["All", "Mine"]
    assert [child["name"] for child in found["jobs"]] == ["child"]
    assert len(ciphertexts(jenkins.ui.config("Team"))) == 1
    either.assert_never_shown("folder-secret", "{AQAAAB")


def test_an_update_keeps_the_value_of_a_folders_secret(jenkins, admin):
    admin.declare(
        job("Team", folder("one")),
        "- {credentials: git, store: Team, kind: username_password, username: u, password: s3cret}",
    )
    admin.converge()
    admin.manifest.write_text(admin.manifest.read_text().replace(">one<", ">two<"))
    assert admin.converge().changed == ["job:Team"]
    assert_quiet_with_and_without_state(admin)


def test_a_folder_that_lists_its_views_leaves_a_declared_view_alone(jenkins, either):
    jenkins.ui.create("Team", folder("one"))
    jenkins.ui.do("/job/Team/createView?name=Listed", "<hudson.model.ListView/>")
    xml = jenkins.ui.config("Team")
    for name in ("it's", "Stray"):
        jenkins.ui.do(f"/job/Team/createView?name={name}", "<hudson.model.ListView/>")
    either.declare(job("Team", xml), """- view: "Team/it's"\n  config: <hudson.model.ListView/>""")
    assert either.converge("--target", "job:Team").changed == ["job:Team"]
    views = jenkins.ui.json("/job/Team", tree="views[name]")["views"]
    assert {view["name"] for view in views} == {"All", "Listed", "it's"}


def test_an_updated_multibranch_project_keeps_its_source_ids(jenkins, either):
    jenkins.ui.create("app", multibranch().replace("<remote>", "<id>made-by-jenkins</id><remote>"))
    either.declare(job("app", multibranch()))
    either.assert_quiet()
    either.declare(job("app", multibranch("two")))
    assert paths_of(either.converge()["job:app"]) == ["description"]
    assert "<id>made-by-jenkins</id>" in jenkins.ui.config("app")


def test_what_a_jenkinsfile_added_is_no_drift_and_outlives_an_update(jenkins, either):
    if either.env["JENKINS_USER_ID"] == "seeder":
        jenkins.need_configs_from_memory()
    script = "properties([parameters([string(name: 'KEY')])])"
    either.declare(job("app", pipeline(script)))
    either.converge()
    if jenkins.real:
        assert jenkins.ui.build("app")["result"] == "SUCCESS"
    else:
        jenkins.ui.update("app", pipeline(script, more=TRACKER + parameter()))
    assert "<name>KEY</name>" in jenkins.ui.config("app")
    assert_quiet_with_and_without_state(either)
    either.declare(job("app", pipeline(script + "\necho 2")))
    assert paths_of(either.converge()["job:app"]) == ["definition/script"]
    assert "<name>KEY</name>" in jenkins.ui.config("app")


class TestRenaming:
    @pytest.fixture(autouse=True)
    def _built(self, jenkins):
        for name in ("A", "B"):
            jenkins.ui.create(name, folder())
        jenkins.ui.create("A/app", project(builders=""))
        jenkins.ui.build("A/app")

    @staticmethod
    def assert_moved(jenkins, name):
        found = jenkins.ui.json(job_path(name), tree="nextBuildNumber,builds[number]")
        assert (found["nextBuildNumber"], len(found["builds"])) == (2, 1)
        assert not jenkins.ui.exists("A/app")

    @pytest.mark.parametrize("name", ["A/new", "B/app", "B/new", "app", "new"])
    def test_builds_stay(self, jenkins, either, name):
        either.declare(job(name, project("two", ""), renamed_from="A/app"))
        planned = either.plan()[f"job:{name}"]
        assert (planned["action"], paths_of(planned)) == ("rename", ["name", "description"])
        assert either.converge()[f"job:{name}"]["changes"] == planned["changes"]
        self.assert_moved(jenkins, name)
        assert ">two<" in jenkins.ui.config(name)
        assert_quiet_with_and_without_state(either)

    def test_a_namesake_in_either_folder_is_not_touched(self, jenkins, either):
        jenkins.ui.create("A/new", project("theirs"))
        jenkins.ui.create("B/app", project("theirs"))
        either.declare(job("B/new", project(builders=""), renamed_from="A/app"))
        either.converge()
        self.assert_moved(jenkins, "B/new")
        assert all(">theirs<" in jenkins.ui.config(name) for name in ("A/new", "B/app"))

    def test_a_plan_knows_that_children_go_with_their_folder(self, jenkins, either):
        jenkins.ui.create("A/spare", project())
        either.declare(
            job("C", folder(), renamed_from="A"),
            job("C/app", project(builders="")),
            job("C/spare", ensure="absent"),
            job("C/fresh", project()),
        )
        expected = ["rename", None, "delete", "create"]
        for run in (either.plan(), either.converge()):
            assert [entry["action"] for entry in run.document["resources"]] == expected
        self.assert_moved(jenkins, "C/app")
        either.assert_quiet()

    @pytest.mark.parametrize("old", ["A/app", "C/app"])
    @pytest.mark.parametrize("new", ["C/new", "B/new"])
    def test_a_job_and_its_folder_are_renamed_in_one_run(self, jenkins, either, old, new):
        either.declare(
            job(new, project(builders=""), renamed_from=old), job("C", folder(), renamed_from="A")
        )
        for run in (either.plan(), either.converge()):
            assert [entry["action"] for entry in run.document["resources"]] == ["rename"] * 2
        self.assert_moved(jenkins, new)
        either.assert_quiet()

    def test_a_job_is_moved_out_before_its_folder_is_deleted(self, jenkins, either):
        either.declare(
            job("A", ensure="absent"), job("B/app", project(builders=""), renamed_from="A/app")
        )
        assert either.plan().changed == ["job:A", "job:B/app"]
        refused = either.apply("--target", "job:A")
        assert "A/app" in refused["job:A"]["message"]
        either.converge()
        self.assert_moved(jenkins, "B/app")
        assert not jenkins.ui.exists("A")

    def test_a_job_is_not_moved_from_under_a_running_build(self, jenkins, either):
        slow = project(builders=shell("sleep 600"))
        jenkins.ui.update("A/app", slow)
        jenkins.ui.do("/job/A/job/app/build?delay=0sec")
        eventually(lambda: jenkins.ui.json("/job/A/job/app/lastBuild")["number"] == 2)
        either.declare(job("B/app", slow, renamed_from="A/app"))
        try:
            assert "'A/app' is building" in either.apply()["job:B/app"]["message"]
        finally:
            jenkins.ui.do("/job/A/job/app/2/stop")
        eventually(lambda: not jenkins.ui.json("/job/A/job/app/2")["building"])
        either.converge()
        assert len(jenkins.ui.json("/job/B/job/app")["builds"]) == 2

    def test_the_old_name_may_be_declared_absent(self, jenkins, either):
        either.declare(
            job("A/app", ensure="absent"), job("A/new", project(builders=""), renamed_from="A/app")
        )
        assert either.plan().changed == either.converge().changed == ["job:A/new"]
        self.assert_moved(jenkins, "A/new")

    def test_the_old_name_may_not_be_declared_present(self, either):
        either.declare(
            job("A/app", project(builders="")), job("A/new", project(), renamed_from="A/app")
        )
        assert "still declared" in either.apply()["job:A/new"]["message"]

    def test_when_both_names_exist_neither_is_lost(self, jenkins, either):
        jenkins.ui.create("A/new", project())
        either.declare(job("A/new", project(), renamed_from="A/app"))
        assert "'A/app' exists too" in either.converge().output
        assert jenkins.ui.exists("A/app")

    def test_when_neither_exists_it_is_created(self, either):
        either.declare(job("B/new", project(), renamed_from="Gone/old"))
        assert either.converge()["job:B/new"]["action"] == "create"


class TestDeleting:
    @pytest.fixture(autouse=True)
    def _tree(self, jenkins):
        jenkins.ui.create("Team", folder())
        jenkins.ui.create("Team/Inner", folder())
        jenkins.ui.create("Team/Inner/app", project(more=parameter("Password", default="s3cret")))

    def test_a_folder_with_undeclared_items_is_refused(self, jenkins, either):
        either.declare(job("Team", ensure="absent"))
        for run in (either.plan(), either.apply()):
            assert "Team/Inner/app" in run["job:Team"]["message"]
            assert run.exit_status == 1
        assert jenkins.ui.exists("Team/Inner/app")

    def test_declared_children_go_first(self, jenkins, either):
        names = ["Team", "Team/Inner", "Team/Inner/app"]
        either.declare(*(job(name, ensure="absent") for name in names))
        assert either.plan().changed == either.converge().changed == [f"job:{n}" for n in names]
        assert not jenkins.ui.exists("Team")
        either.assert_quiet()
        assert either.cli("restore", "Team").exit_status == 0
        assert jenkins.ui.exists("Team/Inner/app")

    def test_force_deletes_all_and_restore_brings_it_back(self, jenkins, either):
        jenkins.need_configs_from_memory()
        before = jenkins.ui.config("Team/Inner/app")
        either.declare(job("Team", ensure="absent", force=True))
        assert "Team/Inner/app" in either.converge()["job:Team"]["message"]
        assert not jenkins.ui.exists("Team")
        restored = either.cli("restore", "team")
        assert (restored.exit_status, len(restored.stdout.splitlines())) == (0, 3), restored
        after = jenkins.ui.config("Team/Inner/app")
        assert len(ciphertexts(after)) == 1
        assert after.replace(*ciphertexts(after), *ciphertexts(before)) == before

    def test_restoring_one_job_brings_back_the_folders_around_it(self, jenkins, either):
        jenkins.ui.create("Team/other", project())
        either.declare(job("Team", ensure="absent", force=True))
        either.converge()
        assert either.cli("restore", "Team/Inner/app").exit_status == 0
        assert jenkins.ui.exists("Team/Inner/app")
        assert not jenkins.ui.exists("Team/other")


class TestRestoring:
    @pytest.fixture
    def thrice(self, either):
        for description in ("one", "two", "three"):
            either.declare(job("app", project(description)))
            either.converge()
        return either

    def test_the_last_update_is_undone_and_the_undoing_too(self, jenkins, thrice):
        for expected in ("two", "three"):
            assert thrice.cli("restore", "app", thrice.manifest).exit_status == 0
            assert jenkins.ui.json("/job/app")["description"] == expected

    def test_an_older_backup_is_listed_and_picked(self, jenkins, thrice):
        assert thrice.cli("restore", "--list").stdout.split()[-1] == "app"
        listed = thrice.cli("restore", "app", "--list").stdout.splitlines()
        assert [line.split()[0] for line in listed] == ["1", "2"]
        thrice.cli("restore", "app", "--backup", "2")
        assert jenkins.ui.json("/job/app")["description"] == "one"
        assert thrice.plan().changed == ["job:app"]

    def test_a_wrong_name_or_number_is_explained(self, thrice):
        assert "did you mean 'app'" in thrice.cli("restore", "apq").stderr
        assert "has 2 backups" in thrice.cli("restore", "app", "--backup", "3").stderr

    def test_backups_are_private(self, thrice):
        made = list((thrice.state / "backups").rglob("*"))
        assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}

    @pytest.mark.parametrize("entry", [job("app", project("two")), job("app", ensure="absent")])
    def test_with_no_backup_there_is_no_write(self, jenkins, either, entry):
        either.declare(job("app", project()))
        either.converge()
        (either.state / "backups").write_text("in the way")
        either.declare(entry)
        assert "since the backup failed" in either.apply()["job:app"]["message"]
        assert ">one<" in jenkins.ui.config("app")
