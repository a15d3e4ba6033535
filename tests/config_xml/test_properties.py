"""Laws of the comparison, over generated configs."""

from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from jenkins_cm.config_xml import compare, merge, parse, serialise, set_text, tidy
from tests.config_xml.canonical import normalise

law = settings(derandomize=True, deadline=None, max_examples=100)
CLASSES = st.sampled_from(["hudson.tasks.BatchFile", "org.example.A", "org.example.B__C"])
TEXTS = st.text("ab <&'\t\n\x1b\xe9", min_size=1, max_size=6).filter(str.strip)


def build(tag, content):
    """Text is a leaf, a dict an object, and a list holds (class, dict) items."""
    element = etree.Element(tag)
    if isinstance(content, str):
        return set_text(element, content)
    element.extend(
        build(*child) for child in (content.items() if isinstance(content, dict) else content)
    )
    return element


def objects(values, **sizes):
    return st.dictionaries(st.sampled_from(["command", "name", "steps"]), values, **sizes)


def lists(values):
    return st.lists(st.tuples(CLASSES, objects(values, max_size=2)), min_size=1, max_size=3)


VALUES = st.recursive(TEXTS, lambda inner: objects(inner, min_size=1) | lists(inner), max_leaves=5)
CONFIGS = st.fixed_dictionaries({"description": TEXTS, "builders": lists(VALUES)}).map(
    lambda content: build("project", content)
)


def with_noise(config, chance):
    noisy = deepcopy(config)
    for element in list(noisy.iter()):
        if "." in element.tag:
            element.set("plugin", f"example@{chance.randint(1, 9)}")
        if not element.text and not any("." in child.tag for child in element):
            if element is noisy or "." in element.tag:
                etree.SubElement(element, "things", {"class": "empty-list"})
            element[:] = chance.sample(list(element), len(element))
        element.append(etree.Comment("a remark"))
    etree.SubElement(noisy, "disabled").text = chance.choice(["false", "False"])
    etree.SubElement(etree.SubElement(noisy, "actions"), "org.example.Action")
    return parse(serialise(noisy), "live.xml")


@law
@given(CONFIGS, st.randoms(use_true_random=True))
def test_noise_never_gives_drift_and_normalising_is_idempotent(config, chance):
    noisy = with_noise(config, chance)
    assert compare(config, noisy) == compare(noisy, config) == compare(tidy(noisy), noisy) == []
    once = normalise(noisy)
    assert serialise(normalise(once)) == serialise(once) == serialise(normalise(config))


@law
@given(CONFIGS, st.data())
def test_any_edit_gives_drift(config, data):
    edited = deepcopy(config)
    element = data.draw(st.sampled_from(list(edited.iterdescendants())))
    edits = ["attribute", "remove", "text" if element.text else "attribute"]
    following = element.getnext()
    if "." in element.tag:
        edits.append("double")
        if following is not None and following.tag != element.tag:
            edits.append("swap")
    match data.draw(st.sampled_from(edits)):
        case "attribute":
            element.set("mode", "x")
        case "remove":
            element.getparent().remove(element)
        case "text":
            element.text += data.draw(st.sampled_from(" \nx"))
        case "double":
            element.addnext(deepcopy(element))
        case "swap":
            following.addnext(element)
    assert compare(config, edited)
    assert compare(edited, config)


@law
@given(
    CONFIGS,
    CONFIGS,
    st.lists(st.sampled_from(["description", "builders", "//org.example.A", "//name"]), max_size=2),
)
def test_after_an_update_there_is_no_drift(declared, live, ignore):
    assert compare(declared, merge(declared, live, ignore=ignore), ignore=ignore) == []
