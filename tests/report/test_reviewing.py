"""A large plan stays readable: each diff once, counts apart, and the page."""

import base64
import hashlib

import pytest
from lxml import html

from jenkins_cm import Change, ResourceResult, Result, render
from jenkins_cm.report.result import Unmanaged
from tests.report.test_formats import awkward, drift


def edited(count):
    """The scripts differ, and their diffs do not."""
    script = "echo {}\n1\n2\n3\n{}\n4\n5\n6\n".format
    return [
        drift(f"job:T/j{n}", script(n, "make old"), script(n, "make new")) for n in range(count)
    ]


def acting(ref, action, **more):
    return ResourceResult(ref, "ci.east", "changed", action, **more)


def page_of(result):
    return html.document_fromstring(render(result, "html"))


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_same_diff_is_shown_once_with_the_names(format):
    result = Result([*edited(84), drift("job:other", "make old", "else")], planned=True)
    short, whole = render(result, format), render(result, format, verbose=True)
    assert short.count("make new") == whole.count("make new") == 1
    assert (short.count("job:T/"), whole.count("job:T/")) == (10, 84)
    assert "and 74 more" in short and "job:other" in short and "else" in short


@pytest.mark.parametrize("format", ["json", "junit"])
def test_programs_get_an_entry_for_each(format):
    assert render(Result(edited(84), planned=True), format).count("make new") == 84


def test_what_differs_only_where_it_is_cut_short_is_not_called_the_same():
    new = [acting(f"job:{n}", "create", changes=[Change("s", None, "a\n" * 50 + n)]) for n in "xy"]
    gone = [acting(f"file:{n}", "delete", changes=[Change("s", "a", None)]) for n in range(20)]
    text = render(Result([*new, *gone, drift("job:p"), drift("job:q", noop=True)], planned=True))
    assert "in each of" not in text and text.count("- file:") == 20


@pytest.mark.parametrize(
    ("planned", "line"),
    [
        (True, "Plan: 5 to change. 1 to create, 2 to update, 1 to delete."),
        (False, "Applied: 5 changed. 1 created, 2 updated, 1 deleted."),
    ],
)
def test_the_last_line_counts_them_apart(planned, line):
    actions = ("create", "update", "rename", "delete", "run")
    assert render(Result([acting(each, each) for each in actions], planned)).endswith(f"\n{line}")


def test_the_page_has_no_script_and_users_text_stays_text():
    result = awkward()
    result.unmanaged = [Unmanaged("job:</code><script>x</script>", "ci")]
    page = page_of(result)
    assert not {each.tag for each in page.iter()} & {"img", "script", "link", "iframe", "a"}
    assert {name for each in page.body.iter() for name in each.attrib} <= {
        "class",
        "open",
        "rowspan",
    }
    text = page.body.text_content()
    assert "<img src=x>" in text and "&amp; \\x1b[31m" in text and "<script>x</script>" in text
    css = page.findtext("head/style")
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert "url(" not in css and "@import" not in css and "prefers-color-scheme: dark" in css


def test_the_page_puts_failures_and_deletions_first_and_the_rest_in_a_tree():
    failed = ResourceResult("exec:bad", "ci.east", "failed", message="exit status 1")
    resources = [drift("job:A/B/c", "x\nold\n", "x\nnew\n"), acting("job:z", "delete"), failed]
    page = page_of(Result(resources, planned=True, unmanaged=[Unmanaged("user:eve", "ci.east")]))
    titles = ["Failures", "Deletions", "Changes by folder and type", "Unmanaged"]
    assert page.xpath("//h2/text()") == titles
    way = page.xpath("//table/ancestor::details[@open]/summary/*[1]/text()")
    assert way == ["A/", "B/", "job", "job:A/B/c"]
    cells = [
        [(td.text, td.get("class")) for td in row.iter("td")] for row in page.xpath("//tbody/tr")
    ]
    assert cells == [[("x", None), ("x", None)], [("old", "old"), ("new", "new")]]


def test_a_page_of_1000_changes_starts_folded_and_names_them_all():
    own = [drift(f"job:F{n % 20}/own{n}", new=str(n)) for n in range(500)]
    page = page_of(Result([*edited(500), *own], planned=True))
    assert page.body.text_content().count("make new") == 1
    assert len(set(page.xpath("//code/text()"))) == 1001  # With "job:T/j0 and 499 more".
    assert len(page.xpath("//section/details[@open]")) == 1
    assert set(page.xpath("//a/@href")) == {"#" + each for each in page.xpath("//@id")}
