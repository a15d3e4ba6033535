"""examples/monitoring asks only for what jenkins-cm gives."""

import json
import re

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from jenkins_cm import ResourceResult, Result
from jenkins_cm.advisory import Advisory
from jenkins_cm.report.prometheus import exposition
from jenkins_cm.report.result import Unmanaged
from jenkins_cm.watch.status import Status
from tests.support import EXAMPLES
from tests.tools import passes

FOLDER = EXAMPLES / "monitoring"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
QUERIES = [
    *(f"{rule['expr']} {rule['annotations']['summary']}" for rule in RULES),
    *(f"{target['expr']} {target.get('legendFormat', '')}" for target in TARGETS),
    *(each["query"] for each in DASHBOARD["templating"]["list"] if each["type"] == "query"),
]
LABELS = re.compile(r'(\w+)[=!]~?"|by \(([^)]*)\)|\{\{ ?(?:\$labels\.)?(\w+)|, (\w+)\)$')


def emitted():
    """Each metric with its labels. Prometheus adds `instance`."""
    advisory = Advisory(**dict.fromkeys(Advisory.__dataclass_fields__, "x"))
    result = Result(
        [ResourceResult("job:a", "ci", drifted=True)],
        controllers={"ci": ""},
        advisories={"ci": [advisory]},
        advisories_fetched={"ci": 1},
        unmanaged=[Unmanaged("job:b", "ci")],
    )
    status = Status(result, up={"ci": True}, flapping=frozenset({("ci", "job:a")}))
    families = text_string_to_metric_families(exposition(status.metrics()))
    return {s.name: {*s.labels, "instance"} for family in families for s in family.samples}


@pytest.mark.parametrize("query", QUERIES)
def test_every_metric_and_label_is_emitted(query):
    (name,) = re.findall(r"jenkins_cm_\w+", query)
    labels = set(re.findall(r"\w+", " ".join(map(" ".join, LABELS.findall(query)))))
    assert labels <= emitted()[name]
    assert ("controller" in labels) == ("controller" in query)


def test_promtool_accepts_the_rules_and_each_fires_when_it_should():
    assert f"{len(RULES)} rules found" in passes(
        "promtool", "check", "rules", FOLDER / "alerts.yml"
    )
    passes("promtool", "test", "rules", "alerts.test.yml", cwd=FOLDER)
    tested = re.findall(r"- alertname: (\w+)", (FOLDER / "alerts.test.yml").read_text())
    assert tested == [rule["alert"] for rule in RULES]


def test_promtool_can_parse_the_dashboards_queries(tmp_path):
    rules = [{"record": f"panel{n}", "expr": each["expr"]} for n, each in enumerate(TARGETS)]
    (file := tmp_path / "rules.yml").write_text(
        json.dumps({"groups": [{"name": "a", "rules": rules}]})
    )
    assert f"{len(TARGETS)} rules found" in passes("promtool", "check", "rules", file)
