"""A source that needs the controller gives its resources in its turn, and they are ordinary."""

import pytest

from jenkins_cm.errors import Location
from jenkins_cm.manifest.yaml_reader import placed
from jenkins_cm.resources import registry
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.providers.needed_plugins import require_plugin


class Folders(Resource):
    yields = ("job",)

    paths: list[str]
    needs: str | None = None
    notes: str | None = None

    def inspect(self, turn):
        raise AssertionError

    def expand(self, turn):
        if self.needs:
            require_plugin(turn, self.needs, "this source")
        for line, path in enumerate(self.paths, 1):
            yield placed({"folder": path}, Location("folders.txt", line))
        if self.notes:
            command = ["sh", "-c", "echo >> count"]
            yield {
                "exec": "note",
                "command": command,
                "refreshonly": "true",
                "subscribe": self.notes,
            }


@pytest.fixture(autouse=True)
def _source(monkeypatch):
    monkeypatch.setattr(registry, "_added", lambda: {"folders": f"{__name__}:Folders"})


SOURCE = "- {folders: s, paths: [Team/App, Team]}"
OWNED = "owner: ci\nprune: true"


def test_they_stand_where_their_source_does(workspace):
    workspace.declare(
        "- {exec: first, command: [sh, -c, 'echo >> count']}",
        SOURCE,
        "- {exec: last, command: [sh, -c, 'echo >> count']}",
    )
    assert workspace.converge().changed == ["exec:first", "job:Team/App", "job:Team", "exec:last"]
    assert workspace.read("count") == "\n\n"


def test_they_hold_what_is_declared_and_are_held_by_it(workspace):
    entries = [
        "- {credentials: c, store: Top/Team, kind: secret_text, secret: s3cr3t-text}",
        "- view: Top/Team/All2",
        "- folder: Top/Team/Inner",
        "- {folders: s, paths: [Top/Team]}",
        "- folder: Top",
    ]
    workspace.declare(*entries)
    assert len(workspace.plan().changed) == 5
    assert len(workspace.settle(*entries).changed) == 5


def test_a_reference_finds_one_of_them(workspace):
    listener = "- {exec: note, command: [touch, noted], refreshonly: true, subscribe: 'job:Team'}"
    workspace.declare(listener, SOURCE)
    assert workspace.converge("--target", "job:Team").changed == ["job:Team"]
    assert workspace.converge().changed == ["exec:note", "job:Team/App"]
    assert workspace.exists("noted")


def test_one_of_them_may_subscribe_to_another(workspace):
    workspace.settle("- {folders: s, paths: [A, B], notes: 'job:B'}")
    workspace.settle("- {folders: s, paths: [A, B, C], notes: 'job:B'}")
    assert workspace.read("count") == "\n"


def test_a_reference_to_none_of_them_fails_before_they_are_written(workspace):
    workspace.declare("- {folder: Other, require: 'job:Typo'}", SOURCE)
    run = workspace.apply()
    assert "no resource is declared as 'job:Typo'" in run["folders:s"]["message"]
    assert run.changed == []


def test_one_that_is_also_declared_is_an_error_with_both_lines(workspace):
    workspace.declare("- folder: Team", SOURCE)
    message = workspace.plan()["folders:s"]["message"]
    assert "folders.txt:2" in message
    assert "jenkins.yaml:2" in message


def test_a_name_that_is_made_from_a_secret_is_refused(workspace):
    workspace.declare("- {folders: s, paths: [!secret s3cr3t-as-a-name]}")
    assert (
        "folders.txt:1: the name of this folder holds" in workspace.plan()["folders:s"]["message"]
    )
    workspace.assert_never_shown("s3cr3t-as-a-name")


def test_they_inherit_tags_and_noop(workspace):
    workspace.declare("- folder: Other", "- {folders: s, paths: [A], tags: mine, noop: true}")
    run = workspace.apply("--tags", "mine")
    assert (run["job:A"]["noop"], run.changed) == (True, [])
    assert workspace.plan("--tags", "job").changed == ["job:Other", "job:A"]


def test_a_source_may_wait_for_what_another_gives(workspace):
    run = workspace.settle("- {folders: t, paths: [Team/Later], require: 'job:Team'}", SOURCE)
    assert sorted(run.changed) == ["job:Team", "job:Team/App", "job:Team/Later"]


def test_its_plugin_may_come_in_the_same_run(workspace):
    entries = ["- {folders: s, paths: [Team], needs: timestamper}", "- plugin: timestamper"]
    workspace.declare(*entries)
    assert workspace.plan().changed == ["folders:s", "plugin:timestamper"]
    assert workspace.settle(*entries).changed == ["job:Team", "plugin:timestamper"]


def test_what_it_no_longer_gives_is_pruned(workspace):
    workspace.declare(SOURCE, top=OWNED)
    workspace.converge()
    workspace.declare("- {folders: s, paths: [Team]}", top=OWNED)
    assert workspace.converge()["job:Team/App"]["action"] == "delete"


def test_nothing_is_pruned_while_it_is_not_known_what_it_gives(workspace):
    workspace.declare(SOURCE, top=OWNED)
    workspace.converge()
    workspace.declare("- {folders: s, paths: [Team], when: false}", top=OWNED)
    run = workspace.converge()
    assert run.changed == []
    assert "the resources that folders:s declares are not known" in run.document["warnings"][0]
