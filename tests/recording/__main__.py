"""Records the sandbox's classes from the new controller at JENKINS_CM_TEST_URL."""

import json
from pathlib import Path

from jenkins_cm.controller.bridge import PRESERVED
from jenkins_cm.controller.bridge.groovy import source
from jenkins_cm.sandbox.xstream.recorded import FILE
from jenkins_cm.secrets import FOR_BRIDGE
from tests.contract.target import RealTarget

jenkins = RealTarget()
payload = {"key": "00", "preserve": PRESERVED, "secrets": FOR_BRIDGE, "calls": [{"verb": "hello"}]}
script = Path(__file__).with_name("classes.groovy").read_text()
text = jenkins.groovy(script, source=source(), payload=json.dumps(payload))
assert text.startswith("{"), text[:2000]
lines = [f"{json.dumps(name)}: {json.dumps(one)}" for name, one in json.loads(text).items()]
head = f'{{"version": 1, "jenkins": "{".".join(map(str, jenkins.version))}", "classes": {{\n'
FILE.write_text(head + ",\n".join(lines) + "\n}}\n")
print(f"{len(lines)} classes in {FILE}")
