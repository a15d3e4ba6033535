"""The two halves of the XML editor: which edits are needed, and how they are written."""

import random
import re
from copy import deepcopy

import pytest
from lxml import etree

from jenkins_cm.config_xml import adopted, compare, get_text, parse, rewritten, set_text

JOB = """\
<?xml version='1.1' encoding='UTF-8'?>
<!-- Ours. -->
<project>
    <description>Builds &quot;it&quot; &#233;</description> <!-- keep short -->
    <disabled>false</disabled>
    <logRotator><daysToKeep>3</daysToKeep><numToKeep>-1</numToKeep></logRotator>
    <builders>
        <!-- first -->
        <hudson.tasks.Shell>
            <command><![CDATA[make && make check
echo done]]></command>
        </hudson.tasks.Shell>
    </builders>
    <publishers/>
</project>
"""
LIVE = """\
<project><actions/><description>Builds "it" é</description><keepDependencies>false</keepDependencies
><properties><jenkins.model.BuildDiscarderProperty><strategy class="hudson.tasks.LogRotator"
><daysToKeep>3</daysToKeep><numToKeep>-1</numToKeep></strategy
></jenkins.model.BuildDiscarderProperty></properties><scm class="hudson.scm.NullSCM"/>
<disabled>false</disabled><builders><hudson.tasks.Shell><command
>make &amp;&amp; make check
echo done</command><configuredLocalRules/></hudson.tasks.Shell></builders><publishers/></project>
"""
MAILER = (
    '<hudson.tasks.Mailer plugin="mailer@1.2"><recipients>a@example.org</recipients>'
    "<sendToIndividuals>false</sendToIndividuals></hudson.tasks.Mailer>"
)


def pulled(text, live):
    now = parse(live, "live")
    return rewritten(text, adopted(parse(text, "ours"), now, lambda root: not compare(root, now)))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("on_the_controller", "in_the_file"),
    [
        (("", ""), ("", "")),
        (('"it"', '"all" of "it"'), ("&quot;it", "&quot;all&quot; of &quot;it")),
        (("<disabled>false", "<disabled>true"), ("<disabled>false", "<disabled>true")),
        (("echo done", "echo &lt;ok&gt;"), ("echo done", "echo <ok>")),
        (
            ("<publishers/>", f"<publishers>{MAILER}</publishers>"),
            (
                "<publishers/>",
                '<publishers>\n        <hudson.tasks.Mailer plugin="mailer">\n'
                "            <recipients>a@example.org</recipients>\n"
                "        </hudson.tasks.Mailer>\n    </publishers>",
            ),
        ),
        (
            ("<disabled>", "<quietPeriod>9</quietPeriod><disabled>"),
            ("short -->\n", "short -->\n    <quietPeriod>9</quietPeriod>\n"),
        ),
        (
            (re.search(r"(?s)<hudson.tasks.Shell>.*Shell>", LIVE)[0], ""),
            (re.search(r"(?s)\n +<hudson.tasks.Shell>.*Shell>", JOB)[0], ""),
        ),
    ],
)
def test_only_the_edit_is_brought_in(on_the_controller, in_the_file, newline):
    result = pulled(JOB.replace("\n", newline), LIVE.replace(*on_the_controller))
    assert result == JOB.replace(*in_the_file).replace("\n", newline)


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("<a y='1'  x='2'/>", '<a x="\'" z="3"/>', "<a  x='&apos;' z=\"3\"/>"),
        ("<a><b /></a>", "<a><b>x</b></a>", "<a><b>x</b></a>"),
        ("<a>1<!-- c -->2</a>", "<a>13</a>", "<a>1<!-- c -->3</a>"),
        ("<a>&#x1b;[1m x</a>", "<a>&#x1b;[1m y&#13;</a>", "<a>&#x1b;[1m y&#13;</a>"),
        ("<a><![CDATA[]]x]]></a>", "<a>]]&gt;</a>", "<a>]]&gt;</a>"),
        ('<a k=">"><b/></a>', '<a k=">"><b/><c><d/></c></a>', '<a k=">"><b/><c><d/></c></a>'),
    ],
)
def test_one_edit_of_the_text(text, wanted, expected):
    assert rewritten(text, parse(wanted, "wanted")) == expected


TEXTS = ["", "a", "b & <c>", "]]>", "1\n2\n", "1\n3", "\r\n.", "é😀\x1b", "\"'"]


def element(rng, depth=0):
    made = etree.Element(rng.choice(["a", "b", "c", "x.Item"]) if depth else "root")
    if rng.random() < 0.2:
        made.set(rng.choice("kl"), rng.choice(["1", "<'\">"]))
    if depth < 3 and rng.random() < 1 - depth / 3:
        made.extend(element(rng, depth + 1) for _ in range(rng.randint(1, 4)))
        return made
    return set_text(made, rng.choice(TEXTS))


def written(rng, root, margin):
    attributes = "".join(f" {k} = '{escaped(v)}'" for k, v in root.items())
    inner = margin and margin + "\t"
    inside = "".join(
        inner + f"<!-- <c{rng.random()}> -->{inner}" * (rng.random() < 0.3) + written(rng, x, inner)
        for x in root
    )
    text = get_text(root)
    as_cdata = rng.random() < 0.4 and not re.search(r"\]\]|[\r\x1b]", text)
    inside += margin if len(root) else f"<![CDATA[{text}]]>" if as_cdata else escaped(text)
    return f"<{root.tag}{attributes}" + (f">{inside}</{root.tag}>" if inside else " />")


def escaped(text):
    return re.sub(r"[&<>'\r\x1bé]", lambda found: f"&#{ord(found[0])};", text)


def shape(root):
    text = "" if len(root) or ("\n" in get_text(root) and get_text(root).isspace()) else root.text
    return root.tag, dict(root.attrib), text or "", [shape(child) for child in root]


def mutated(rng, root):
    root = deepcopy(root)
    for each in rng.sample(list(root.iter()), 2):
        chance, parent = rng.random(), each.getparent()
        if chance < 0.3 and parent is not None:
            parent.remove(each)
        elif chance < 0.6:
            each.text = None
            each.insert(rng.randint(0, len(each)), element(rng, 2))
        elif chance < 0.8 and not len(each):
            set_text(each, rng.choice(TEXTS))
        else:
            each.set("k", rng.choice(["2", "&"]))
    return root


@pytest.mark.parametrize("seed", range(6))
def test_any_edit_gives_the_new_tree(seed):
    rng = random.Random(seed)
    for _ in range(80):
        root = element(rng)
        text = written(rng, root, rng.choice(["", "\n"])).replace("\n", rng.choice(["\n", "\r\n"]))
        assert rewritten(text, root) == text
        wanted = mutated(rng, root)
        result = rewritten(text, wanted)
        assert shape(parse(result, "result")) == shape(wanted), (text, result)
        assert "\r\n" not in text or not re.search(r"(?<!\r)\n", result)
        live = etree.tostring(wanted, encoding="unicode")
        if "\ufdeb" not in live:  # The stand-in for a control character, which only `parse` makes.
            assert compare(parse(pulled(text, live), "result"), wanted) == [], (text, live)
