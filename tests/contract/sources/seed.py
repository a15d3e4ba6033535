"""A real seed job, to judge by. It needs a real controller."""

import base64
import json
from contextlib import contextmanager

from tests.contract.target import job_path

NAME = "seed"
_CONFIG = """\
<project><builders><javaposse.jobdsl.plugin.ExecuteDslScripts>
  <targets>{targets}</targets><usingScriptText>false</usingScriptText>
  <additionalClasspath>{classpath}</additionalClasspath>
  <lookupStrategy>JENKINS_ROOT</lookupStrategy>
</javaposse.jobdsl.plugin.ExecuteDslScripts></builders>
<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>{parameters}
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties></project>"""
_PARAMETER = (
    "<hudson.model.StringParameterDefinition><name>{}</name>"
    "</hudson.model.StringParameterDefinition>"
)
_CHECK_OUT = """
def request = org.kohsuke.stapler.Stapler.currentRequest
def workspace = Jenkins.get().getWorkspaceFor(Jenkins.get().getItem('seed'))
workspace.deleteRecursive()
new groovy.json.JsonSlurper().parseText(request.getParameter('files')).each { name, content ->
    workspace.child(name).copyFrom(new ByteArrayInputStream(content.decodeBase64()))
}
"""
_SECURITY = """
ExtensionList.lookupSingleton(javaposse.jobdsl.plugin.GlobalJobDslSecurityConfiguration)
    .useScriptSecurity = %s
"""


@contextmanager
def seed_job(jenkins, folder, targets, classpath="", **variables):
    """Gives a function that runs it on the files of a folder, with no script security."""
    variables = variables or {"UNUSED": ""}
    parameters = "".join(map(_PARAMETER.format, variables))
    jenkins.ui.create(
        NAME, _CONFIG.format(targets=targets, classpath=classpath, parameters=parameters)
    )
    files = {
        path.relative_to(folder).as_posix(): base64.b64encode(path.read_bytes()).decode()
        for path in folder.rglob("*")
        if path.is_file()
    }
    assert jenkins.groovy(_CHECK_OUT + "null", files=json.dumps(files)) == ""

    def run():
        build = jenkins.ui.build(NAME, **variables)
        log = jenkins.ui.text(f"{job_path(NAME)}/{build['number']}/consoleText")
        assert build["result"] == "SUCCESS", log[-2000:]
        return build

    jenkins.groovy(_SECURITY % "false")
    try:
        yield run
    finally:
        jenkins.groovy(_SECURITY % "true")
