"""A backup holds no plain secret, and still restores."""

import base64
import json

from tests.contract.jobs import configs
from tests.contract.jobs.configs import job, parameter, project, shell

admin, seeder, either = configs.admin, configs.seeder, configs.either

TOKEN = "sesame-0a1b2c"
ENCODED = base64.b64encode(f"bot:{TOKEN}".encode()).decode()


def state_of(workspace):
    return "".join(path.read_text() for path in workspace.state.rglob("*.json*"))


def restore(workspace):
    run = workspace.cli("restore", "app", workspace.manifest)
    assert run.exit_status == 0, run
    return run


def declare(workspace, step):
    """The token is in a place, and has a shape, that say nothing."""
    xml = project(builders=shell(f"{step}\ncall x{{{{ token }}}}x now"))
    workspace.declare(
        f"- {{job: app, config: !template {json.dumps(xml)} }}",
        top="vars: {token: !env GIT_TOKEN }",
    )


def test_a_secret_of_the_run_is_left_out_and_put_back(jenkins, either):
    either.env["GIT_TOKEN"] = TOKEN
    for step in ("first", "second"):
        declare(either, step)
        either.converge()
    assert "first" in state_of(either)
    del either.env["GIT_TOKEN"]
    assert "check" not in restore(either).stdout
    assert f"first\ncall x{TOKEN}x now" in jenkins.ui.config("app")
    assert TOKEN not in state_of(either)


def test_with_administer_plain_secrets_are_kept_as_the_controllers_ciphertext(jenkins, admin):
    script = shell(f"git push https://bot:{TOKEN}@example.org/a.git")
    jenkins.ui.create(
        "app", project(builders=script, more=parameter("String", "DB_PASS", "sesame"))
    )
    before = jenkins.ui.config("app")
    admin.settle("- {job: app, ensure: absent}")
    assert "check" not in restore(admin).stdout
    admin.declare(job("app", before))
    admin.assert_quiet()
    assert "sesame" not in state_of(admin)
    admin.assert_never_shown("sesame")


def test_a_deleted_job_gets_its_secrets_from_the_environment(jenkins, seeder):
    script = shell(f"git push https://bot:{TOKEN}@example.org/a.git")
    jenkins.ui.create(
        "app", project(builders=script, more=parameter("String", "DB_PASS", "sesame-db"))
    )
    before = jenkins.ui.config("app")
    seeder.env["GIT_TOKEN"] = TOKEN
    seeder.settle("- {job: app, ensure: absent}")
    assert "sesame" not in state_of(seeder)

    run = restore(seeder)
    assert "check properties/" in run.stdout
    assert "builders" not in run.stdout
    assert f"https://bot:{TOKEN}@example.org" in jenkins.ui.config("app")
    assert "withheld" not in jenkins.ui.config("app")

    jenkins.ui.delete("app")
    seeder.env["ANY_NAME"] = "sesame-db"
    restore(seeder)
    seeder.declare(job("app", before))
    seeder.assert_quiet()
    seeder.assert_never_shown("sesame")


def test_a_rotated_secret_stays_and_the_rest_of_its_script_comes_back(jenkins, seeder):
    def script(step, password):
        return f"{step}\ngit push https://bot:{password}@example.org/a.git"

    jenkins.ui.create("app", project(builders=shell(script("first", "sesame-old"))))
    seeder.settle(job("app", project(builders=shell(script("second", "sesame-new")))))
    assert "check builders/hudson.tasks.Shell/command" in restore(seeder).stdout
    assert script("first", "sesame-new") in jenkins.ui.config("app")
    restore(seeder)
    assert script("second", "sesame-new") in jenkins.ui.config("app")
    assert "sesame" not in state_of(seeder)


def test_a_secret_that_the_run_meets_after_the_backup_is_taken_out_too(jenkins, either):
    jenkins.ui.create("app", project(builders=shell(f"call {TOKEN}", f"call {ENCODED}")))
    either.declare(
        job("app", project()),
        f"- {{exec: 'true', env: {{A: !secret {TOKEN} }}, require: 'job:app'}}",
    )
    either.converge()
    assert "call " in state_of(either)
    assert TOKEN not in state_of(either)
    assert ENCODED[8:20] not in state_of(either)
