"""Drift in Jenkins' own test view."""

from xml.sax.saxutils import escape

import pytest

from tests.contract.jobs.configs import pipeline, project
from tests.workspace import Workspace

SCRIPT = """node {
    writeFile file: 'drift.xml', text: params.REPORT, encoding: 'UTF-8'
    junit 'drift.xml'
}"""
PARAMETER = (
    "<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>"
    "<hudson.model.TextParameterDefinition><name>REPORT</name>"
    "</hudson.model.TextParameterDefinition>"
    "</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>"
)


def test_a_drifted_job_is_a_failed_test_until_it_is_corrected(jenkins, tmp_path):
    if not jenkins.real:
        pytest.skip("the sandbox runs no build")
    jenkins.need_plugins("junit", "workflow-basic-steps", "workflow-durable-task-step")
    jenkins.ui.create("drift", pipeline(SCRIPT, more=PARAMETER))
    work = Workspace(tmp_path, jenkins)
    work.write("a.xml", project("declared"))
    work.declare("- folder: Tools", "- {job: Tools/lint.py, config_file: a.xml}")

    def shown():
        report = work.cli("plan", work.manifest, "--format", "junit").stdout
        build = jenkins.ui.build("drift", REPORT=report)
        suites = jenkins.ui.json(f"/job/drift/{build['number']}/testReport")["suites"]
        cases = {case["name"]: case for suite in suites for case in suite["cases"]}
        return build["result"], cases["job:Tools/lint.py"]

    work.converge()
    assert shown()[0] == "SUCCESS"

    jenkins.ui.edit("Tools/lint.py", "declared", escape("<b>é</b>"))
    result, case = shown()
    assert (result, case["className"]) == ("UNSTABLE", "default.job")
    # The second name of each pair is used where the plugin looks at the build before.
    assert case["status"] in ("FAILED", "REGRESSION")
    assert case["errorDetails"] == "needs update: description"
    assert '"<b>é</b>" -> "declared"' in case["errorStackTrace"]

    work.converge()
    result, case = shown()
    assert result == "SUCCESS" and case["status"] in ("PASSED", "FIXED")
