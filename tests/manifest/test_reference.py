"""The schema and the reference come from the code, and the stored copies are current."""

import json

import jsonschema
import pytest
import yaml

from jenkins_cm.manifest.checking import attribute_names
from jenkins_cm.manifest.reference import pages
from jenkins_cm.manifest.settings import Relations
from jenkins_cm.resources.registry import BUILT_IN, resource_type
from tests.support import EXAMPLES, ROOT

TYPES = [name for name in BUILT_IN if not resource_type(name).implicit]
STALE = "run: python3 dev.py generate"


class AsAnEditorSeesIt(yaml.SafeLoader):
    """A tagged value is its argument."""


AsAnEditorSeesIt.add_multi_constructor(
    "!",
    lambda loader, tag, node: (
        node.value
        if isinstance(node, yaml.ScalarNode)
        else loader.construct_mapping(node, deep=True)
        if isinstance(node, yaml.MappingNode)
        else loader.construct_sequence(node, deep=True)
    ),
)


@pytest.fixture
def validator(local):
    schema = local.cli("schema").document
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_stored_schemas_are_what_the_command_prints(local):
    stored = {path.stem: json.loads(path.read_text()) for path in (ROOT / "types").iterdir()}
    printed = {name: local.cli("schema", name).document for name in TYPES}
    assert stored == {"manifest": local.cli("schema").document, **printed}, STALE


def test_the_reference_page_is_what_the_command_prints(local):
    printed = local.cli("types", "--format", "markdown").stdout
    assert (ROOT / "docs" / "reference" / "types.md").read_text() == printed, STALE


def test_the_schema_lets_only_an_override_leave_out_what_is_required(validator):
    entry = {"setting": "jenkins", "noop": True}
    assert not validator.is_valid({"resources": [entry]})
    assert validator.is_valid({"resources": [{**entry, "override": True}], "strict": True})
    assert not validator.is_valid({"include": [{"file": "a.yaml", "var": {}}]})


def test_the_schema_accepts_every_example(validator):
    documents = [
        yaml.load(path.read_text(), AsAnEditorSeesIt)
        for path in [*EXAMPLES.glob("*/jenkins.yaml"), *EXAMPLES.glob("environments/**/*.yaml")]
        if not path.with_name("pyproject.toml").exists()
    ]
    documents += [{"resources": yaml.load(page.example, AsAnEditorSeesIt)} for page in pages()]
    assert [error.message for each in documents for error in validator.iter_errors(each)] == []


@pytest.mark.parametrize(
    "document",
    [
        {"resource": []},
        {"resources": [{"jbo": "x"}]},
        {"resources": [{"user": "x", "emial": "y"}]},
        {"resources": [{"fragment": "x"}]},
        {"controller": {"tokn": "x"}},
    ],
)
def test_the_schema_rejects_a_wrong_key(validator, document):
    assert not validator.is_valid(document)


@pytest.mark.parametrize("name", TYPES)
def test_a_type_is_documented_and_no_attribute_is_named_like_another_key(local, name):
    (page,) = pages(name)
    assert page.description
    assert f"- {name}:" in page.example
    assert [each.name for each in page.attributes if not each.description] == []
    assert attribute_names(resource_type(name)).isdisjoint([*TYPES, *attribute_names(Relations)])
    assert page.attributes[0].name in local.cli("types", name).stdout


def test_a_page_gives_units_the_meaning_of_the_name_and_each_attribute_once(local):
    assert "Default: `30m`." in " ".join(local.cli("types", "build").stdout.split())
    assert "Default: `1s`." in " ".join(local.cli("types", "exec").stdout.split())
    assert "`activeDirectory`, `pam`, `saml`" in local.cli("types", "security_realm").stdout
    names = [each.name for each in pages("multibranch")[0].attributes]
    assert (names.count("sources[].url"), names.count("sources.url")) == (1, 0)
