"""The test that every resource type inherits: create, apply again, drift, correct, delete."""

from typing import ClassVar

import pytest

from tests.workspace import Workspace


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

    def test_create_repeat_drift_correct_delete(self, jenkins, workspace):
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

        if self.absent:
            workspace.declare(self.prerequisites, self.absent)
            assert workspace.converge()[self.ref]["action"] == "delete"
            assert self.observe(jenkins) is None
            workspace.assert_quiet()

        workspace.assert_never_shown(*self.secrets, jenkins.token, "{AQAAAB", "#jbcrypt:")
