"""What the import contracts cannot say: no module is in a cycle, and the engine names no type."""

import ast
from pathlib import Path

import networkx as nx
import pytest

import jenkins_cm
from jenkins_cm.resources.registry import BUILT_IN

PACKAGE = Path(jenkins_cm.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
ENGINE = [
    name
    for name in MODULES
    if name.split(".")[1:2]
    in (["run"], ["graph"], ["manifest"], ["export"], ["report"], ["watch"], ["pulling"])
]
SUBJECTS = {".".join(["jenkins_cm", *target.split(".")[:2]]) for target in BUILT_IN.values()}
TAGS = {"file", "fact"}
EXCEPTIONS = {
    ("manifest.document", "job"),  # Keys by which the files of other tools are recognised.
    ("manifest.document", "view"),
    ("manifest.document", "credentials"),
    ("manifest.document", "groovy"),
    ("export.withholding", "plugin"),  # An attribute in XML.
    ("run.saved_plan", "job"),  # Format 1 sealed only jobs.
    ("run.saved_plan", "view"),  # A source's views once had no `ignore`.
}


def imports(node):
    """Those that run, inside functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield name if (name := f"{node.module}.{alias.name}") in MODULES else node.module
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


@pytest.fixture(scope="module")
def trees():
    return {name: ast.parse(path.read_bytes()) for name, path in MODULES.items()}


def test_no_module_is_in_an_import_cycle(trees):
    graph = nx.DiGraph((name, other) for name, tree in trees.items() for other in imports(tree))
    assert graph.has_edge("jenkins_cm.resources.registry", "jenkins_cm.resources.base")
    assert [sorted(each) for each in nx.strongly_connected_components(graph) if len(each) > 1] == []


def test_the_engine_imports_no_type(trees):
    assert "jenkins_cm.run.step_runner" in ENGINE
    assert [
        (name, other)
        for name in ENGINE
        for other in imports(trees[name])
        if ".".join(other.split(".")[:3]) in SUBJECTS
    ] == []


def test_the_engine_names_no_type(trees):
    named = {
        (name.removeprefix("jenkins_cm."), word)
        for name in ENGINE
        for node in ast.walk(trees[name])
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if (word := node.value.partition(":")[0]) in BUILT_IN.keys() - TAGS
    }
    assert named == EXCEPTIONS
