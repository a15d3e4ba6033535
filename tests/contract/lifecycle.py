"""The test that every resource type inherits: create, apply again, drift, correct, restart,
delete.
"""

import re
from typing import ClassVar

import pytest
import yaml

from tests.workspace import Workspace

_restarted = set()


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

    def drift(self, jenkins):
        """Change the live resource without the product, as a person in the web UI would."""
        raise NotImplementedError

    def observe(self, jenkins):
        """Read without the product what `drift` changes; None if the resource does not exist."""
        raise NotImplementedError

    def _due_a_restart(self, jenkins):
        """A real restart is slow, so there only the first test of each type or setting has one."""
        kind = self.ref if self.ref.startswith("setting:") else re.search(r"\w+", self.declared)[0]
        due = not jenkins.real or kind not in _restarted
        _restarted.update([kind] if jenkins.real else [])
        return due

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

    def test_a_nul_in_any_value_is_refused_with_its_line(self, tmp_path):
        workspace = Workspace(tmp_path)
        for name, text in self.files.items():
            workspace.write(name, text)
        workspace.declare(self.declared)
        text = workspace.manifest.read_text()
        scalars = list(_values(yaml.compose(text)))
        assert scalars
        for scalar in scalars:
            start, end = scalar.start_mark, scalar.end_mark
            if text[: start.index].endswith(" content: "):
                continue  # A secret file holds any bytes.
            spoilt = f'{text[: start.index]}"a\\0b"' + "\n" * (scalar.style in ("|", ">"))
            workspace.manifest.write_text(spoilt + text[end.index :])
            run = workspace.cli("validate", workspace.manifest)
            assert run.exit_status == 1, run
            assert re.search(r"jenkins\.yaml:\d+: .*NUL", run.output), run


def _values(node):
    if isinstance(node, yaml.ScalarNode):
        yield node
        return
    for child in node.value:
        yield from _values(child[1] if isinstance(node, yaml.MappingNode) else child)
