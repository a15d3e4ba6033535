from typing import ClassVar

import pytest
from lxml import etree

from tests.contract.lifecycle import Lifecycle
from tests.contract.target import job_path

JOBS = "- {job: app, config: <project/>}\n- {job: Beta, config: <project/>}"
FILTERED = """\
<?xml version="1.0" encoding="UTF-8"?>
<hudson.model.ListView>
  <name>named otherwise</name>
  <description>Ours</description>
  <filterQueue>true</filterQueue>
  <includeRegex>a.*</includeRegex>
</hudson.model.ListView>
"""


def view_path(name):
    folder, _, leaf = name.rpartition("/")
    return f"{job_path(folder)}/view/{leaf}"


def config(jenkins, name):
    reply = jenkins.ui.get(f"{view_path(name)}/config.xml")
    return etree.fromstring(reply.content) if reply.status_code == 200 else None


def edit(jenkins, name, old, new):
    path = f"{view_path(name)}/config.xml"
    xml = jenkins.ui.text(path)
    assert old in xml
    jenkins.ui.do(path, xml.replace(old, new))


def listed(jenkins, name):
    return sorted(
        job["name"] for job in jenkins.ui.json(view_path(name), tree="jobs[name]")["jobs"]
    )


class ViewLifecycle(Lifecycle):
    @property
    def name(self):
        return self.ref.removeprefix("view:")

    @property
    def absent(self):
        return f"- {{view: {self.name}, ensure: absent}}"

    def observe(self, jenkins):
        if (root := config(jenkins, self.name)) is None:
            return None
        return sorted((each.tag, (each.text or "").strip()) for each in root.iter())


class TestListView(ViewLifecycle):
    ref = "view:Apps"
    prerequisites = JOBS
    declared = """
        - view: Apps
          description: Für <alle> & jeden
          jobs: [Beta, app]
          regex: .*-release
          recurse: true
          columns: [name, status, hudson.views.LastStableColumn]
    """
    drifted_paths = ("jobs", "columns")
    pulled = (", app => ", "status => weather")

    def drift(self, jenkins):
        edit(jenkins, "Apps", "<string>app</string>", "")
        edit(jenkins, "Apps", "StatusColumn", "WeatherColumn")


class TestViewInAFolder(ViewLifecycle):
    ref = "view:Team/Overview"
    plugins = ("cloudbees-folder",)
    prerequisites = "- folder: Team"
    declared = "- {view: Team/Overview, regex: a.*}"
    drifted_paths = ("regex",)
    pulled = ("a => b",)

    def drift(self, jenkins):
        edit(jenkins, "Team/Overview", "a.*", "b.*")


class TestViewByXml(ViewLifecycle):
    ref = "view:Ours"
    files: ClassVar = {"view.xml": FILTERED}
    declared = "- {view: Ours, config_file: view.xml}"
    drifted_paths = ("filterQueue",)
    pulled = ("true => false",)

    def drift(self, jenkins):
        edit(jenkins, "Ours", "<filterQueue>true", "<filterQueue>false")


class TestViewOfAnotherClass(ViewLifecycle):
    ref = "view:Mine"
    declared = """
        - view: Mine
          config: <hudson.model.MyView><description>one</description></hudson.model.MyView>
    """
    drifted_paths = ("description",)
    pulled = ("one => two",)

    def drift(self, jenkins):
        edit(jenkins, "Mine", ">one<", ">two<")


def test_attributes_left_out_keep_their_live_values(jenkins, workspace):
    workspace.settle(JOBS, "- {view: Apps, jobs: Beta, regex: a.*}")
    edit(jenkins, "Apps", "<filterQueue>false", "<filterQueue>true")
    workspace.settle("- {view: Apps, description: new}")
    assert listed(jenkins, "Apps") == ["Beta", "app"]
    assert config(jenkins, "Apps").findtext("filterQueue") == "true"
    workspace.settle('- {view: Apps, regex: "", jobs: [], columns: [], description: ""}')
    assert listed(jenkins, "Apps") == []


def test_a_view_still_lists_its_jobs_after_an_update_by_short_xml(jenkins, workspace):
    workspace.settle(JOBS, "- {view: Ours, jobs: Beta}")
    columns = len(config(jenkins, "Ours").find("columns"))
    workspace.write("view.xml", FILTERED)
    workspace.settle("- {view: Ours, config_file: view.xml}")
    assert listed(jenkins, "Ours") == ["app"]
    assert len(config(jenkins, "Ours").find("columns")) == columns > 0


def test_xml_without_columns_means_the_usual_ones(jenkins, workspace):
    workspace.settle("- {view: Apps, config: <hudson.model.ListView/>}")
    edit(jenkins, "Apps", "<hudson.views.WeatherColumn/>", "")
    assert workspace.converge().changed == ["view:Apps"]
    assert config(jenkins, "Apps").find("columns/hudson.views.WeatherColumn") is not None


def test_a_pattern_that_is_taken_out_of_the_xml_stops_matching(jenkins, workspace):
    workspace.settle(JOBS, "- {view: Apps, regex: a.*}")
    workspace.settle("- {view: Apps, config: <hudson.model.ListView/>}")
    assert listed(jenkins, "Apps") == []


def test_the_order_of_jobs_in_xml_is_no_drift(workspace):
    names = "<jobNames><string>z</string><string>B</string><string>a</string></jobNames>"
    workspace.settle(
        f"- {{view: V, config: <hudson.model.ListView>{names}</hudson.model.ListView>}}"
    )
    workspace.forget_state()
    workspace.assert_quiet()


def test_a_view_and_a_renamed_or_deleted_job_converge_in_one_run(jenkins, workspace):
    workspace.settle(JOBS, "- {view: Apps, jobs: [app, Beta]}")
    workspace.settle(
        "- {view: Apps, jobs: [web, Beta]}",
        "- {job: web, renamed_from: app, config: <project/>}\n- {job: Beta, ensure: absent}",
    )
    assert listed(jenkins, "Apps") == ["web"]


def test_a_job_in_a_folder_turns_recurse_on(jenkins, workspace):
    workspace.settle("- {view: Apps, jobs: Team/app}")
    assert config(jenkins, "Apps").findtext("recurse") == "true"


@pytest.mark.parametrize("attributes", ["jobs: [app]", "config: <hudson.model.ListView/>"])
def test_another_live_type_is_explained_and_left_alone(jenkins, workspace, attributes):
    jenkins.ui.do("/createView?name=Mine", "<hudson.model.MyView/>")
    workspace.declare(f"- {{view: Mine, {attributes}}}")
    message = workspace.apply()["view:Mine"]["message"]
    assert all(word in message for word in ("MyView", "ListView", "ensure: absent"))
    assert config(jenkins, "Mine").tag == "hudson.model.MyView"


def test_any_view_takes_a_description(jenkins, workspace):
    jenkins.ui.do("/createView?name=Mine", "<hudson.model.MyView/>")
    workspace.settle("- {view: Mine, description: new}")
    assert config(jenkins, "Mine").findtext("description") == "new"


def test_a_column_of_a_missing_plugin_fails_by_name(workspace):
    workspace.declare("- {view: Apps, columns: [name, org.example.CoverageColumn]}")
    run = workspace.apply()
    assert run.exit_status == 1
    assert "org.example.CoverageColumn" in run["view:Apps"]["message"]


def test_a_view_of_a_missing_plugin_fails_by_name(jenkins, workspace):
    workspace.declare("- {view: Wall, config: <org.example.WallView/>}")
    assert "org.example.WallView" in workspace.plan()["view:Wall"]["message"]
    assert workspace.apply().exit_status == 1


def test_a_missing_folder_is_named_unless_the_run_makes_it(jenkins, workspace):
    jenkins.need_plugins("cloudbees-folder")
    workspace.declare("- view: Team/Overview")
    assert "no folder 'Team'" in workspace.plan()["view:Team/Overview"]["message"]
    workspace.declare("- view: Team/Overview", "- folder: Team")
    assert workspace.plan().changed == ["view:Team/Overview", "job:Team"]


def test_the_last_view_is_not_deleted(jenkins, workspace):
    jenkins.need_plugins("cloudbees-folder")
    workspace.declare("- folder: Team", "- {view: Team/All, ensure: absent}")
    assert "last view" in workspace.apply()["view:Team/All"]["message"]
    workspace.settle(
        "- {view: Team/New, before: 'view:Team/All'}",
        "- {view: Team/All, ensure: absent}",
    )
    assert [view["name"] for view in jenkins.ui.json("/job/Team")["views"]] == ["New"]


def test_views_need_no_administer(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    permissions = [f"View/{name}" for name in ("Read", "Create", "Configure", "Delete")]
    token = jenkins.add_login("seed", ["Overall/Read", *permissions])
    workspace.env |= {"JENKINS_USER_ID": "seed", "JENKINS_API_TOKEN": token}
    workspace.write("view.xml", FILTERED)
    workspace.settle("- {view: Ours, config_file: view.xml}", "- {view: Apps, regex: a.*}")
    workspace.forget_state()
    workspace.assert_quiet()
    for name in ("Ours", "Apps"):
        edit(jenkins, name, "a.*", "b.*")
    assert workspace.converge().changed == ["view:Ours", "view:Apps"]
    workspace.settle("- {view: Ours, ensure: absent}")
    assert config(jenkins, "Ours") is None
