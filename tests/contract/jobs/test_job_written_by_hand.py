"""Short configs, as people write them, beside what Jenkins and its plugins add."""

from tests.contract.jobs import configs
from tests.contract.jobs.configs import assert_quiet_with_and_without_state, job, project
from tests.contract.jobs.test_job_kept import TRACKER
from tests.contract.target import job_path

admin, seeder, either = configs.admin, configs.seeder, configs.either

GIT = (
    '<scm class="hudson.plugins.git.GitSCM"><userRemoteConfigs>'
    "<hudson.plugins.git.UserRemoteConfig>"
    "<url>/no/such/repository</url></hudson.plugins.git.UserRemoteConfig></userRemoteConfigs>"
    "<branches><hudson.plugins.git.BranchSpec><name>*/main</name></hudson.plugins.git.BranchSpec>"
    "</branches></scm>"
)


def test_git_without_a_version_keeps_its_branch_as_written(jenkins, either):
    jenkins.need_plugins("git")
    for description in ("one", "two"):
        either.declare(job("app", project(description, more=GIT)))
        either.converge()
        jenkins.ui.do(f"{job_path('app')}/disable")
        jenkins.ui.do(f"{job_path('app')}/enable")
        assert "<name>*/main</name>" in jenkins.ui.config("app")
        assert_quiet_with_and_without_state(either)


def test_a_branch_whose_wildcard_git_has_doubled_is_corrected(jenkins, admin):
    jenkins.need_plugins("git")
    jenkins.ui.create("app", project(more=GIT))
    admin.declare(job("app", project(more=GIT)))
    (change,) = admin.converge()["job:app"]["changes"]
    assert (change["from"], change["to"]) == ("**/main", "*/main")
    assert_quiet_with_and_without_state(admin)


def test_a_properties_step_that_undoes_the_declaration_is_named(jenkins, either):
    jenkins.ui.create("app", configs.pipeline(more=TRACKER + configs.parameter(name="THEIRS")))
    either.declare(job("app", configs.pipeline(more=configs.parameter(name="OURS"))))
    assert "set it in one place" in either.plan().output
    either.declare(job("app", configs.pipeline("echo 2")))
    assert "set it in one place" not in either.plan().output
