"""Limits and firewalls that nginx cannot play: Jetty's form limit, and rules on content."""

import pytest

from jenkins_cm.controller import Call, Connection, Controller, Refused, handshake
from jenkins_cm.sandbox import Fault

LIMIT = 200_000
TEXT = "a+b=c; 100% é\n" * 30_000
PAST_THE_LIMIT = {
    **{str(status): Fault.status(status) for status in (400, 413, 500)},
    "reset": Fault.reset(),
}


@pytest.fixture
def bridge(jenkins, monkeypatch):
    monkeypatch.setattr(handshake, "PAUSES", (0.001,) * 3)
    with Controller(Connection(jenkins.url, jenkins.username, jenkins.token)) as controller:
        assert controller.administer
        yield controller.bridge


def limit(jenkins, fault):
    jenkins.sandbox.fault = lambda _, request: fault if len(request.body) > LIMIT else None


@pytest.mark.parametrize("fault", PAST_THE_LIMIT.values(), ids=PAST_THE_LIMIT)
def test_reads_of_any_size_get_through(jenkins, bridge, fault):
    limit(jenkins, fault)
    texts = ["small", TEXT, *(str(number) * 5_000 for number in range(60))]
    xmls = [f"<project><description>{text}</description></project>" for text in texts]
    answers = bridge.batch([Call("round_trip", kind="item", xml=xml) for xml in xmls])
    assert all(text in answer.value()["xml"] for text, answer in zip(texts, answers, strict=True))
    assert jenkins.sandbox.writes == []


@pytest.mark.parametrize("fault", PAST_THE_LIMIT.values(), ids=PAST_THE_LIMIT)
def test_a_write_of_any_size_is_made_once(jenkins, bridge, fault):
    limit(jenkins, fault)
    bridge.call("set_user", id="bob", description=TEXT)
    assert [write.status for write in jenkins.sandbox.writes] == [200]
    assert bridge.call("user", id="bob")["description"] == TEXT


def test_a_write_that_fails_with_500_is_not_sent_again(jenkins, bridge):
    jenkins.sandbox.fault = lambda _, request: Fault.status(500) if request.write else None
    with pytest.raises(Refused, match="500"):
        bridge.call("set_user", id="bob", description=TEXT)
    assert len(jenkins.sandbox.writes) == 1


@pytest.mark.parametrize("fault", [Fault.restart(0), Fault.lost_answer()], ids=["restart", "lost"])
def test_an_upload_that_is_disturbed_half_way_arrives_whole(jenkins, bridge, fault):
    parts = []

    def disturb(_, request):
        if len(request.body) > LIMIT:
            return Fault.status(413)
        parts.append(request)
        return fault if len(parts) == 3 else None

    jenkins.sandbox.fault = disturb
    bridge.call("set_user", id="bob", description=TEXT)
    assert bridge.call("user", id="bob")["description"] == TEXT
    assert len(jenkins.sandbox.writes) == 1


@pytest.mark.parametrize(
    "entry",
    [
        "{{job: {0}, config: '<project><description>{1}</description></project>'}}",
        "{{setting: {0}, values: {{{2}: '{1}'}}}}",
    ],
    ids=["job", "setting"],
)
def test_what_a_firewall_objects_to_fails_alone(workspace, jenkins, entry):
    fields = {"jenkins": "systemMessage", "location": "adminAddress"}
    workspace.settle(*(f"- {entry.format(name, 'old', field)}" for name, field in fields.items()))
    texts = {"jenkins": "new", "location": "cat /etc/passwd"}
    workspace.declare(*(f"- {entry.format(name, texts[name], fields[name])}" for name in fields))
    jenkins.sandbox.fault = lambda _, r: Fault.status(403) if b"/etc/passwd" in r.body else None
    run = workspace.apply("--parallel", "1")
    (changed,), (failed,) = run.changed, run.having("failed")
    assert changed.endswith("jenkins")
    assert "by a proxy or firewall" in run[failed]["message"]
