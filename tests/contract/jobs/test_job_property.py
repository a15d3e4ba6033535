"""Whatever a job was and is to be: apply, then plan, is empty, and the controller holds it."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from jenkins_cm.config_xml import get_text, parse, serialise, set_text
from tests.contract.jobs import configs
from tests.contract.jobs.configs import job

admin, seeder, either = configs.admin, configs.seeder, configs.either

TEXTS = st.text(st.sampled_from(list("ab <>&'\"$\\{}\t\n\x1b\x85é日🚀")), max_size=8).map(
    lambda text: f"x{text}x"
)


def element(tag, *children, text=None):
    made = etree.Element(tag)
    made.extend(children)
    return made if text is None else set_text(made, text)


@st.composite
def projects(draw):
    steps = [
        element("hudson.tasks.Shell", element("command", text=command))
        for command in draw(st.lists(TEXTS, max_size=3))
    ]
    parameters = [
        element(
            f"hudson.model.{draw(st.sampled_from(['String', 'Password']))}ParameterDefinition",
            element("name", text=name),
            element("defaultValue", text=draw(TEXTS)),
        )
        for name in draw(st.lists(st.sampled_from("ABC"), unique=True))
    ]
    holder = element(
        "hudson.model.ParametersDefinitionProperty", element("parameterDefinitions", *parameters)
    )
    parts = [
        element("description", text=draw(TEXTS)),
        element("builders", *steps),
        element("properties", *[holder] * bool(parameters)),
        element("quietPeriod", text=str(draw(st.integers(0, 9)))),
        element("disabled", text=draw(st.sampled_from(["true", "false"]))),
        element("concurrentBuild", text=draw(st.sampled_from(["true", "false"]))),
    ]
    return element("project", *draw(st.permutations(parts))[: draw(st.integers(0, len(parts)))])


@settings(
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(root=projects(), enable=st.sampled_from([None, True, False]), owned=st.booleans())
def test_apply_then_plan_is_empty(jenkins, either, root, enable, owned):
    # The job outlives an example, so each one updates what the last one left.
    either.write("app.xml", serialise(root).encode())
    either.declare(job("app", config_file="app.xml", enable=enable), top="owner: team" * owned)
    either.converge()
    assert either.plan().exit_status == 0
    stateless = either.plan("--state-dir", either.root / f"state-{len(either.runs)}")
    assert stateless.exit_status == 0, stateless
    stored = parse(jenkins.ui.config("app"), "app")
    for path in (".//command", ".//name", "quietPeriod"):
        assert [*map(get_text, stored.findall(path))] == [*map(get_text, root.findall(path))]
