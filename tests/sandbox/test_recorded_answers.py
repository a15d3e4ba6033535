"""The contract suite holds the sandbox to these answers. Here: that they still count."""

import re

from jenkins_cm.controller.bridge.groovy import source
from tests.recording.answers import groovy_hash, recording


def test_the_answers_are_those_of_todays_groovy():
    assert recording()["groovy"] == groovy_hash(), (
        "record them again, as docs/contributing/testing.md says"
    )


def test_every_verb_has_been_recorded():
    calls = (recording()["texts"][at] for pairs in recording()["tests"].values() for at, _ in pairs)
    assert {call["verb"] for call in calls} >= set(re.findall(r"def verb_(\w+)", source()))
