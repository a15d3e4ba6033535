"""What is made by posting XML keeps no secret in plain text on the controller's disk."""

import pytest

from tests.contract.jobs import configs
from tests.contract.jobs.configs import FOLDER_TAG, PASSWORD, job, parameter, project

admin, seeder, either, old_jenkins = (
    configs.admin,
    configs.seeder,
    configs.either,
    configs.old_jenkins,
)

SEARCH = """
    def home = jenkins.model.Jenkins.get().rootDir
    home.eachFileRecurse {
        if (it.name.endsWith('.xml') && it.text.contains('sesame-' + 'on-disk')) println it
    }
"""
STORE = (
    "<properties><com.cloudbees.hudson.plugins.folder.properties.FolderCredentialsProvider_-"
    'FolderCredentialsProperty><domainCredentialsMap class="hudson.util.CopyOnWriteMap$Hash">'
    "<entry><com.cloudbees.plugins.credentials.domains.Domain><specifications/>"
    "</com.cloudbees.plugins.credentials.domains.Domain><java.util.concurrent.CopyOnWriteArrayList>"
    "<org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl><id>a</id>"
    "<secret>sesame-on-disk</secret>"
    "</org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl>"
    "</java.util.concurrent.CopyOnWriteArrayList></entry></domainCredentialsMap>"
    "</com.cloudbees.hudson.plugins.folder.properties.FolderCredentialsProvider_-"
    "FolderCredentialsProperty></properties>"
)
ENTRIES = {
    "by XPath": job(
        "app", project(more=parameter("Password")), secrets={PASSWORD: "sesame-on-disk"}
    ),
    "in the XML": job(
        "app", project("a\n ü", more=parameter("Password", default="sesame-on-disk"))
    ),
    "by attributes": """
        - pipeline: app
          script: echo 1
          parameters: [{name: A, kind: password, default: sesame-on-disk}]
    """,
    "a folder's": job("app", f"<{FOLDER_TAG}>{STORE}</{FOLDER_TAG}>"),
}


def unsealed(jenkins):
    if jenkins.real:
        return jenkins.groovy(SEARCH).split()
    # The sandbox encrypts its whole home, and notes what Jenkins would not have.
    records = (item.record for item in jenkins.sandbox._jenkins.items.by_id.values())
    return [record.name for record in records if record.unsaved_secrets or record.posted]


def test_jenkins_stores_a_new_job_as_it_was_posted(jenkins):
    jenkins.ui.create("app", project(more=parameter("Password", default="sesame-on-disk")))
    assert unsealed(jenkins)


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_a_new_item_has_its_secret_sealed(jenkins, either, entry):
    jenkins.need_plugins("workflow-job", "workflow-cps", "cloudbees-folder", "plain-credentials")
    either.declare(entry, top="owner: team")
    if "needs View/Configure" in either.converge().output:
        assert FOLDER_TAG in entry
        assert unsealed(jenkins)
        either.log_in("keeper", [*configs.SEEDER, "View/Read", "View/Configure"])
        jenkins.ui.delete("app")
        either.converge()
    assert unsealed(jenkins) == []
    either.assert_quiet()

    either.declare(entry.replace("sesame-on-disk", "sesame-on-disk-2"), top="owner: team")
    assert either.converge().changed == ["job:app"]
    assert unsealed(jenkins) == []
    either.assert_quiet()


def test_sealing_a_folder_leaves_its_view_alone(jenkins, admin):
    jenkins.need_plugins("cloudbees-folder", "plain-credentials")
    admin.settle(job("app", f"<{FOLDER_TAG}><description>own</description>{STORE}</{FOLDER_TAG}>"))
    found = jenkins.ui.json("/job/app", tree="description,primaryView[description]")
    assert (found["description"], found["primaryView"]["description"] or "") == ("own", "")
    assert unsealed(jenkins) == []


def test_a_restored_job_has_its_secret_sealed(jenkins, either):
    either.env["KEY"] = "sesame-on-disk"
    jenkins.ui.create("app", project(more=parameter("Password", default="sesame-on-disk")))
    either.settle("- {job: app, ensure: absent}")
    assert either.cli("restore", "app", either.manifest).exit_status == 0
    assert unsealed(jenkins) == []
    assert "sesame" not in jenkins.ui.config("app")


class TestWhereAnUpdateIsStoredAsPosted:
    @pytest.fixture
    def jenkins(self, old_jenkins):
        return old_jenkins

    @pytest.mark.parametrize("name", ["by XPath", "a folder's"])
    def test_it_is_sealed_too(self, jenkins, either, name):
        test_a_new_item_has_its_secret_sealed(jenkins, either, ENTRIES[name])

    def test_a_folder_keeps_its_view(self, jenkins, admin):
        test_sealing_a_folder_leaves_its_view_alone(jenkins, admin)

    def test_a_restore_is_sealed_too(self, jenkins, either):
        test_a_restored_job_has_its_secret_sealed(jenkins, either)
