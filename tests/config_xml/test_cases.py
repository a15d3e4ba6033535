"""The cases under fixtures/config_xml."""

import tomllib

import pytest

from jenkins_cm.config_xml import compare, merge, parse, serialise, tidy
from tests.support import FIXTURES


def cases(*names):
    return [
        pytest.param(
            parse(case["declared"], "declared"), parse(case["live"], "live"), case, id=title
        )
        for name in names
        for title, case in tomllib.loads(
            (FIXTURES / "config_xml" / f"{name}.toml").read_text(encoding="utf-8")
        ).items()
    ]


def paths(changes):
    return [change.path for change in changes]


@pytest.mark.parametrize(("declared", "live", "case"), cases("quiet"))
def test_noise_is_no_drift(declared, live, case):
    assert compare(declared, live) == []


@pytest.mark.parametrize(("declared", "live", "case"), cases("drift"))
def test_an_edit_is_drift_at_its_path(declared, live, case):
    changes = compare(declared, live)
    assert paths(changes) == case["paths"]
    assert "marked" not in str(changes)
    assert "bWFya2Vk" not in str(changes)  # "marked" in base64


@pytest.mark.parametrize(("declared", "live", "case"), cases("drift"))
def test_an_edit_is_drift_in_the_other_direction(declared, live, case):
    assert compare(live, declared, keep=False)


@pytest.mark.parametrize(("declared", "live", "case"), cases("kept"))
def test_an_update_keeps_what_belongs_to_jenkins(declared, live, case):
    ignore = case.get("ignore", ())
    merged = merge(declared, live, ignore=ignore)
    for xpath, expected in case["merged"].items():
        found = merged.xpath(xpath)
        if isinstance(found, list):
            found = [getattr(one, "text", one) for one in found]
        assert found == expected, xpath
    if "paths" in case:
        assert paths(compare(declared, live, ignore=ignore)) == case["paths"]


@pytest.mark.parametrize(("declared", "live", "case"), cases("quiet", "drift", "kept"))
def test_one_update_converges_and_no_argument_is_changed(declared, live, case):
    ignore = case.get("ignore", ())
    before = serialise(declared), serialise(live)
    posted = parse(serialise(merge(declared, live, ignore=ignore)), "posted")
    assert compare(declared, posted, ignore=ignore) == []
    assert compare(tidy(live), live) == []
    assert (serialise(declared), serialise(live)) == before
