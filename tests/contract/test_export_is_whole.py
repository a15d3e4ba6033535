"""An export of a lived-in controller, judged by the JCasC plugin. `-s` prints the counts."""

import re
from collections import Counter

import pytest
import yaml
from lxml import etree

from tests.contract.jobs.configs import folder, multibranch, pipeline, project
from tests.contract.sources import judge as judging
from tests.contract.sources.judge import Judge, Refused
from tests.support import SHARED
from tests.workspace import Workspace

DEMOS = SHARED / "jcasc" / "files" / "casc-plugin-demos"
LOCKING_OUT = ("securityRealm", "authorizationStrategy", "crumbIssuer")
BY_HAND = """
jenkins:
  quietPeriod: 11
  primaryView: {list: {name: Mine}}
  views: [{all: {name: all}}, {list: {name: Mine, includeRegex: 'a.*', description: Text}}]
  labelAtoms: [{name: fast, properties: [{labelAtomProperty: {}}]}]
  nodeMonitors: [{diskSpace: {freeSpaceThreshold: 77GB}}]
  log: {recorders: [{name: probe, loggers: [{level: FINE, name: hudson}]}]}
  updateCenter: {sites: [{id: default, url: 'http://127.0.0.1:9/update-center.json'}]}
  securityRealm:
    local:
      users:
        - id: jane
          password: sesame-jane
          properties:
            - timezone: {timeZoneName: Europe/Oslo}
            - mailer: {emailAddress: jane@example.org}
  authorizationStrategy:
    roleBased:
      permissionTemplates: [{name: building, permissions: [Job/Build]}]
      roles:
        global:
          - {name: admins, permissions: [Overall/Administer], entries: [{user: admin}]}
        items:
          - {name: builders, pattern: 'a.*', templateName: building, entries: [{user: jane}]}
security:
  apiToken: {creationOfLegacyTokenEnabled: true}
  scriptApproval: {approvedSignatures: [method java.lang.String trim]}
"""
JOBS = {"F": folder(), "F/a": project(), "F/p": pipeline(), "m": multibranch()}


def _values(export):
    """Each with its keys, and without its place in a list. A secret counts by being there."""
    found = (re.sub(r"/\d+", "", line.partition(": ")[0]) + ": " + line.partition(": ")[2]
             for line in judging.lines(export) if ": " in line)  # fmt: skip
    return Counter(re.sub(r": (secret \w*|#jbcrypt:\S+)$", ": a secret", line) for line in found)


def _jobs(jenkins):
    trees = {name: etree.fromstring(jenkins.loaded_config(name).encode()) for name in JOBS}
    return {
        name: [(each.tag, (each.text or "").strip()) for each in tree.iter()]
        for name, tree in trees.items()
    }


@pytest.mark.skipif(not DEMOS.exists(), reason="needs the plugin's demos")
def test_no_value_is_missing_unless_a_warning_names_it(jenkins, workspace, tmp_path):
    judge, taken = Judge(jenkins), 0
    try:
        documents = [one for path in sorted(DEMOS.iterdir()) for one in judging.documents(path)]
        sections = [
            one for each in documents for one in judging.sections(each) if one[1] not in LOCKING_OUT
        ]
        for _, _, section in [*sections, *judging.sections(yaml.compose(BY_HAND))]:
            try:
                judge.apply(yaml.serialize(section))
                taken += 1
            except Refused:
                continue
        for name, xml in JOBS.items():
            jenkins.ui.create(name, xml)
        theirs, jobs = _values(judge.export(reloaded=True)), _jobs(jenkins)
        assert {"Europe/Oslo", "77GB", "building"} <= {line.split(": ")[-1] for line in theirs}

        exported = workspace.cli("export", tmp_path / "out", "--format", "json").document
        judge.start_anew()
        fresh = _values(judge.export())
        copy = Workspace(tmp_path / "copy", jenkins)
        copy.manifest = tmp_path / "out" / "jenkins.yaml"
        copy.env |= {name: "c2VzYW1l" for name in exported["variables"] if "ADMIN" not in name}
        copy.converge()
        missing = theirs - _values(judge.export(reloaded=True))
        assert _jobs(jenkins) == jobs
    finally:
        judge.restore()
    warned = " ".join(exported["warnings"]).lower()
    silent = [
        line for line in missing if line.partition(": ")[0].split("/")[-1].lower() not in warned
    ]
    print(
        f"\n{taken} sections; {theirs.total()} values, {(theirs - fresh).total()} of them unlike a"
        f" fresh controller's; {missing.total()} missing",
        *exported["warnings"],
        *missing,
        sep="\n",
    )
    assert silent == []
