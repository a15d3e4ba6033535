"""With no state, one round trip answers for the jobs of a template, and no drift is missed."""

from copy import deepcopy

import pytest

from jenkins_cm import config_xml
from jenkins_cm.resources.providers.xml import round_trip
from jenkins_cm.resources.providers.xml.samples import form_of

# Jenkins adds to this as it loads it, so it is never the very text of the live config.
TEMPLATE = """<project>
  <description>Builds {name}</description>
  <properties>
    <hudson.model.ParametersDefinitionProperty><parameterDefinitions>
      <hudson.model.StringParameterDefinition>
        <name>BRANCH</name><defaultValue>{name}-main</defaultValue>
      </hudson.model.StringParameterDefinition>
    </parameterDefinitions></hudson.model.ParametersDefinitionProperty>
  </properties>
  <concurrentBuild>true</concurrentBuild>
  <builders>
    <hudson.tasks.Shell><command>make {name}</command></hudson.tasks.Shell>
    <hudson.tasks.Shell><command>check {name}</command></hudson.tasks.Shell>
  </builders>
</project>"""
NAMES = ("first", "second", "third", "last")
EDITS = {
    "a text": ("make {name}", "make more"),
    "another job's text": ("make {name}", "make third"),
    "a text in another's place": ("make {name}", "check {name}"),
    "a switch": ("<concurrentBuild>true", "<concurrentBuild>false"),
    "a new field": ("<builders>", "<quietPeriod>9</quietPeriod><builders>"),
    "a new step": ("</builders>", "<hudson.tasks.Shell/></builders>"),
}


@pytest.fixture
def trips(monkeypatch):
    """The jobs whose round trip was read."""
    found, loaded = [], round_trip.RoundTrip.loaded

    def noting(trip):
        found.append(trip._config.resource.name)
        return loaded(trip)

    monkeypatch.setattr(round_trip.RoundTrip, "loaded", noting)
    return found


def seed(workspace, template=TEMPLATE, top="owner: team", more=""):
    for name in NAMES:
        workspace.write(f"{name}.xml", template.format(name=name))
    entries = (f"- {{job: {name}, config_file: {name}.xml, {more}}}" for name in NAMES)
    workspace.declare(*entries, top=top)
    workspace.converge()
    workspace.forget_state()


@pytest.mark.parametrize("top", ["", "owner: team"])
def test_one_job_answers_for_its_template(workspace, trips, top):
    seed(workspace, top=top)
    trips.clear()
    workspace.assert_quiet()
    assert len(trips) == 1
    workspace.assert_quiet()
    assert len(trips) == 1


@pytest.mark.parametrize("side", ["live", "declared"])
def test_every_edit_is_seen_in_the_sample_and_in_any_other(workspace, jenkins, side):
    seed(workspace)
    for name in ("first", "last"):
        stored = jenkins.ui.config(name)
        for what, texts in EDITS.items():
            old, new = (text.format(name=name) for text in texts)
            if side == "live":
                jenkins.ui.edit(name, old, new)
            else:
                workspace.write(f"{name}.xml", TEMPLATE.format(name=name).replace(old, new))
            assert workspace.plan().changed == [f"job:{name}"], what
            workspace.forget_state()
            jenkins.ui.update(name, stored)
            workspace.write(f"{name}.xml", TEMPLATE.format(name=name))


def test_the_same_edit_in_all_is_seen_in_all(workspace, jenkins):
    seed(workspace)
    for name in NAMES:
        jenkins.ui.edit(name, *EDITS["a switch"])
    assert workspace.plan().changed == [f"job:{name}" for name in NAMES]


def test_a_lost_mark_is_seen(workspace, jenkins):
    seed(workspace)
    jenkins.ui.update("last", TEMPLATE.format(name="last"))
    assert workspace.plan().changed == ["job:last"]


def test_each_job_gets_its_own_warning(workspace):
    seed(workspace, TEMPLATE.replace("<builders>", "<misspelt>x</misspelt><builders>"))
    run = workspace.plan()
    assert [len(run[f"job:{name}"]["warnings"]) for name in NAMES] == [1] * len(NAMES)


def test_what_a_condition_ignores_in_one_job_is_drift_in_another(workspace, jenkins):
    seed(workspace, more="""ignore: ["quietPeriod[../description='Builds first']"]""", top="")
    for name in ("first", "last"):
        jenkins.ui.edit(name, *EDITS["a new field"])
    assert workspace.plan().changed == ["job:last"]


def test_any_change_of_one_side_changes_the_form():
    def both(name):
        return [config_xml.parse(TEMPLATE.format(name=name), "test") for _ in range(2)]

    def replace_text(element):
        element.text = "other"

    changes = (
        replace_text,
        lambda element: element.set("class", "other"),
        lambda element: element.getparent().remove(element),
        lambda element: element.addnext(deepcopy(element)),
    )
    usual = form_of(*both("one"))
    assert usual is not None and form_of(*both("another")) == usual
    for side in (0, 1):
        for place in range(1, len(list(both("one")[0].iter()))):
            for change in changes:
                roots = both("another")
                change(list(roots[side].iter())[place])
                assert form_of(*roots) != usual
