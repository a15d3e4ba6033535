"""What is wrong in a job's declaration is said with file and line, without a controller."""

import pytest

from tests.contract.jobs.configs import PASSWORD, job, parameter, project


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (job("a?b", project()), "'?'"),
        (job("a/../b", project()), "ends in a dot"),
        (job("a//b", project()), "needs a name"),
        (job("app"), "config or config_file"),
        (job("app", project(), config_file="app.xml"), "not both"),
        (job("app", project(), renamed_from="APP"), "letter case"),
        (job("a/b", project(), renamed_from="a"), "two runs"),
        (job("app", project(), renamed_from="x:y"), "':'"),
        (job("app", project(), ignore=["builders/["]), "builders/["),
        (job("app", project(), secrets={"authToken": "s3cret"}), "matches no element"),
        (job("app", project(), secrets={"builders": "s3cret"}), "holds other elements"),
        (job("app", "<project>"), "config"),
        (job("app", config_file="nowhere.xml"), "nowhere.xml"),
        (job("app", project("{hmac:" + "0" * 64 + "}")), "digest"),
    ],
)
def test_a_fault_in_an_entry_is_reported_at_its_line(local, entry, words):
    local.declare(job("fine", project()), entry)
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:3" in run.output
    assert words in run.output
    assert "s3cret" not in run.output


def test_a_fault_in_a_file_is_reported_once_at_its_own_line(local):
    local.write("app.xml", "<project>\n<builders>\n</project>\n")
    local.declare(job("a", config_file="app.xml"), job("b", config_file="app.xml"))
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, run.output.count("app.xml:3")) == (1, 1)


def test_one_job_in_two_spellings_is_declared_twice(local):
    local.declare(job("Team/app", project()), job("/team/ APP", project()))
    assert local.cli("validate", local.manifest).exit_status == 1


def test_a_sound_entry_passes(local):
    xml = project(more=parameter("Password"))
    local.declare(job("café c++ (v2)", xml, secrets={PASSWORD: None}, ignore=["//description"]))
    assert local.cli("validate", local.manifest).exit_status == 0
