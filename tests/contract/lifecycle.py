"""The tests that every resource type inherits."""

import json
import re
from typing import ClassVar
from unittest.mock import patch

import pytest
import yaml

from jenkins_cm.controller import Bridge
from jenkins_cm.resources.registry import resource_type
from tests.contract.connected import counting
from tests.workspace import Workspace, edits_between

PLANTED = "planted-7Qx4Zk"
_done_on_real = set()


class Lifecycle:
    """Subclass it as `TestSomething`, and give the entries as YAML for `resources`."""

    ref: str
    declared: str
    absent: str | None = None
    """The entry that removes it; None for what cannot be removed."""
    prerequisites: str = ""
    files: ClassVar[dict[str, str]] = {}
    plugins: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    drifted_paths: tuple[str, ...]
    """The paths that a plan must show after `drift`, and no others."""
    pulled: tuple[str, ...] | None = ()
    """All that `pull` then changes, as `old => new`; None if it must refuse, as for a secret."""
    copies = 99
    """How many more there can be, under other names."""
    copied = ""
    """The entry of those, if it is not the declared one."""

    backed_up = True

    def drift(self, jenkins):
        """Change the live resource without the product, as a person in the web UI would."""
        raise NotImplementedError

    def observe(self, jenkins):
        """Read without the product what `drift` changes; None if the resource does not exist."""
        raise NotImplementedError

    def _is_due(self, jenkins, trial):
        """On a real controller a slow trial is made once for each type or setting."""
        kind = self.ref if self.ref.startswith("setting:") else re.search(r"\w+", self.declared)[0]
        due = not jenkins.real or (trial, kind) not in _done_on_real
        _done_on_real.update([(trial, kind)] if jenkins.real else [])
        return due

    def _due_a_restart(self, jenkins):
        return self._is_due(jenkins, "restart")

    @pytest.fixture(autouse=True)
    def _observe_without_the_bridge(self):
        observe = self.observe

        def guarded(jenkins):
            with patch.object(Bridge, "batch", side_effect=AssertionError("it used the bridge")):
                return observe(jenkins)

        self.observe = guarded

    @pytest.fixture
    def workspace(self, jenkins, tmp_path):
        for plugin in self.plugins:
            if not jenkins.has_plugin(plugin):
                pytest.skip(f"the controller has no {plugin} plugin")
        workspace = Workspace(tmp_path, jenkins)
        for name, text in self.files.items():
            workspace.write(name, text)
        if self.prerequisites:
            workspace.declare(self.prerequisites)
            workspace.converge()
        return workspace

    def test_create_repeat_drift_correct_restart_delete(self, jenkins, workspace):
        workspace.declare(self.prerequisites, self.declared)
        before = self.observe(jenkins)
        assert workspace.plan().changed == [self.ref]
        assert self.observe(jenkins) == before
        assert workspace.converge().changed == [self.ref]
        wanted = self.observe(jenkins)
        assert wanted is not None
        assert wanted != before

        workspace.assert_quiet()
        workspace.forget_state()
        workspace.assert_quiet()

        self.drift(jenkins)
        assert self.observe(jenkins) != wanted
        plan = workspace.plan()
        assert (plan.exit_status, plan.changed) == (2, [self.ref])
        assert sorted(c["path"] for c in plan[self.ref]["changes"]) == sorted(self.drifted_paths)
        assert workspace.converge().changed == [self.ref]
        assert self.observe(jenkins) == wanted
        workspace.assert_quiet()

        if self._due_a_restart(jenkins):
            jenkins.restart()
            plan = workspace.plan()
            assert (plan.exit_status, plan.changed) == (0, []), plan
            assert self.observe(jenkins) == wanted

        if self.absent:
            workspace.declare(self.prerequisites, self.absent)
            assert workspace.converge()[self.ref]["action"] == "delete"
            assert self.observe(jenkins) is None
            workspace.assert_quiet()

        workspace.assert_never_shown(*self.secrets, jenkins.token, "{AQAAAB", "#jbcrypt:")

    def test_each_write_can_be_undone_and_so_can_that(self, jenkins, workspace):
        if not self.backed_up:
            pytest.skip("its type keeps no backup")

        def there_and_back():
            before = self.observe(jenkins)
            changes = workspace.converge()[self.ref]["changes"]
            after = self.observe(jenkins)
            assert self.ref in workspace.undo("--noop").changed
            assert self.observe(jenkins) == after != before
            workspace.undo()
            # A setting that had no file now has one, with its defaults.
            assert self.observe(jenkins) == before or before == []
            assert workspace.plan()[self.ref]["changes"] == changes
            workspace.undo()
            assert self.observe(jenkins) == after
            workspace.assert_quiet()

        workspace.declare(self.prerequisites, self.declared)
        there_and_back()
        self.drift(jenkins)
        drifted = self.observe(jenkins)
        refused = workspace.rollback()
        assert refused[self.ref]["status"] == "unchanged" or (
            "changed since that run" in refused[self.ref]["message"]
        )
        assert self.observe(jenkins) == drifted
        assert workspace.plan()[self.ref]["cause"] == "drift"
        there_and_back()
        if self.absent:
            workspace.declare(self.prerequisites, self.absent)
            assert workspace.plan()[self.ref]["cause"] == "manifest"
            there_and_back()
        workspace.assert_never_shown(*self.secrets, "{AQAAAB", "#jbcrypt:", "{hmac:")
        workspace.assert_never_stored(*self.secrets, "#jbcrypt:", "{hmac:")

    def test_undeclared_it_is_listed_and_pruned_and_that_can_be_undone(self, jenkins, workspace):
        family, _, name = self.ref.partition(":")
        if not (self.absent and resource_type(family).prunable):
            pytest.skip("it cannot be pruned")
        workspace.declare(self.prerequisites, self.declared)
        workspace.converge()
        wanted, others = self.observe(jenkins), workspace.unmanaged()
        allowed = {"allow": [each for each in others if each.startswith(f"{family}:")]}
        rest = self.prerequisites or "- {fact: nothing, value: else}"
        workspace.declare(rest, top=f"unmanaged: {json.dumps(allowed)}")
        (ref,) = (each for each in workspace.unmanaged() if each.startswith(f"{family}:"))
        assert ref.endswith(name) and ref not in others
        workspace.declare(rest, top=f"unmanaged: {json.dumps(allowed)}\nprune: {{types: {family}}}")
        assert workspace.plan().changed == workspace.converge().changed == [ref]
        assert self.observe(jenkins) is None
        workspace.assert_quiet()
        workspace.undo()
        assert self.observe(jenkins) == wanted

    def test_pull_keeps_an_edit_in_the_few_lines_that_declare_it(self, jenkins, workspace):
        workspace.declare(self.prerequisites, self.declared, top="# A comment that must stay.")
        workspace.converge()
        self.drift(jenkins)
        edited, before = self.observe(jenkins), workspace.files()
        run = workspace.pull()
        assert self.observe(jenkins) == edited
        if self.pulled is None:
            assert (run.exit_status, run[self.ref]["status"]) == (1, "failed"), run
            assert workspace.files() == before
        else:
            assert run.exit_status == 0, run
            assert edits_between(before, workspace.files()) == self.pulled
            workspace.assert_quiet()
            assert workspace.pull("--target", self.ref).exit_status == 0, workspace.runs[-1]
            workspace.assert_quiet()
        workspace.assert_never_shown(*self.secrets, jenkins.token, "{AQAAAB", "{hmac:")
        assert not any(b"{hmac:" in content for content in workspace.files().values())

    def test_a_write_that_cannot_be_saved_is_not_left_in_memory(self, jenkins, workspace):
        def tried_on_a_full_disk():
            before = self.observe(jenkins)
            with jenkins.full_disk():
                run = workspace.apply()
            if run.exit_status and (after := self.observe(jenkins)) != before:
                jenkins.restart()
                assert self.observe(jenkins) == after, run
            workspace.converge()
            return run.exit_status

        workspace.declare(self.prerequisites, self.declared)
        assert tried_on_a_full_disk() == 1
        wanted = self.observe(jenkins)
        self.drift(jenkins)
        tried_on_a_full_disk()
        assert self.observe(jenkins) == wanted
        if self.absent:
            workspace.declare(self.prerequisites, self.absent)
            tried_on_a_full_disk()
            assert self.observe(jenkins) is None

    def test_one_drift_among_a_hundred_costs_what_it_costs_alone(
        self, jenkins, workspace, monkeypatch
    ):
        family, _, name = self.ref.partition(":")
        if not (self.copies and name and family != "setting" and self._is_due(jenkins, "hundred")):
            pytest.skip("there are no others of its kind")
        leaf = re.escape(name.rpartition("/")[2])
        others = [
            re.sub(
                rf"(?<![\w-]){leaf}(?![\w:-])",
                rf"\g<0>-{number}",
                self.copied or self.declared,
                count=1,
            )
            for number in range(self.copies)
        ]
        costs = []
        for entries in ([], others):
            workspace.declare(self.prerequisites, self.declared, *entries)
            workspace.converge()
            self.drift(jenkins)
            with counting(monkeypatch) as requests:
                assert workspace.converge().changed == [self.ref]
            costs.append(len(requests))
        assert costs[1] <= costs[0] + 2, requests

    def test_a_secret_planted_in_any_value_reaches_no_output(self, jenkins, workspace):
        """Whether the value is then accepted or refused."""
        workspace.declare(self.declared)
        text = workspace.manifest.read_text()
        for scalar in _values(yaml.compose(text)):
            half = len(scalar.value) // 2
            head, tail = map(json.dumps, (scalar.value[:half], scalar.value[half:]))
            planted = _with(text, scalar, f"!join [{head}, !secret {PLANTED}, {tail}]")
            workspace.manifest.write_text(planted)
            workspace.plan()
            workspace.cli("plan", workspace.manifest, "-v")
        assert any(run.exit_status for run in workspace.runs)
        workspace.assert_never_shown(PLANTED)
        workspace.assert_never_stored(PLANTED)

    def test_a_nul_in_any_value_is_refused_with_its_line(self, tmp_path):
        workspace = Workspace(tmp_path)
        for name, text in self.files.items():
            workspace.write(name, text)
        workspace.declare(self.declared)
        text = workspace.manifest.read_text()
        scalars = list(_values(yaml.compose(text)))
        assert scalars
        for scalar in scalars:
            if text[: scalar.start_mark.index].endswith(" content: "):
                continue  # A secret file holds any bytes.
            workspace.manifest.write_text(_with(text, scalar, '"a\\0b"'))
            run = workspace.cli("validate", workspace.manifest)
            assert run.exit_status == 1, run
            assert re.search(r"jenkins\.yaml:\d+: .*NUL", run.output), run


def _with(text, scalar, other):
    end = "\n" * (scalar.style in ("|", ">")) + text[scalar.end_mark.index :]
    return text[: scalar.start_mark.index] + other + end


def _values(node):
    if isinstance(node, yaml.ScalarNode):
        yield node
        return
    for child in node.value:
        yield from _values(child[1] if isinstance(node, yaml.MappingNode) else child)
