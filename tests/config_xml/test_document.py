import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jenkins_cm.config_xml import compare, document, get_text, parse, serialise, set_text, tidy
from jenkins_cm.errors import InputError

BODY = "<project>\n<description>caf\xe9\nbar</description></project>"


def declaring(encoding):
    return f"<?xml version='1.1' encoding='{encoding}'?>\n{BODY}"


@pytest.mark.parametrize(
    "data",
    [
        BODY.encode(),
        declaring("UTF-8").encode("utf-8-sig"),
        "\ufeff" + declaring("UTF-8"),
        declaring("UTF-8").replace("\n", "\r\n").encode(),
        declaring("UTF-16").encode("utf-16"),
        declaring("UTF-16").encode("utf-16-be"),
        declaring("UTF-16").encode("utf-16-le"),
        declaring("UTF-8").encode("utf-16"),
        declaring("UTF-16").encode(),
        declaring("UTF-32").encode("utf-32"),
        declaring("ISO-8859-1").encode("utf-8-sig"),
        declaring("ISO-8859-1").encode("latin-1"),
        declaring("ISO-8859-1"),
        b"\n\n  " + declaring("ISO-8859-1").encode("latin-1"),
        "<!-- no <!DOCTYPE here -->" + BODY,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert get_text(parse(data, "job.xml").find("description")) == "caf\xe9\nbar"


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("&#x1b;[1m&#27;", "\x1b[1m\x1b"),
        ("\x1b\x07", "\x1b\x07"),
        ("<![CDATA[&#x1b;]]>", "&#x1b;"),
        ("&amp;#x1b;", "&#x1b;"),
        ("a<!-- b -->c", "ac"),
        ("&#xd83d;&#xde00;", "\U0001f600"),
        ("&#xfdeb;\ufdeb", "\ufdeb\ufdeb"),
    ],
)
def test_text_is_read_whole(written, text):
    assert get_text(parse(f"<a>{written}</a>", "job.xml")) == text


@settings(derandomize=True, deadline=None)
@given(
    st.text(
        st.characters(codec="utf-8", exclude_characters="\0\ufffe\uffff")
        | st.sampled_from("\r\n\t\x1b\x85\u2028\ufdd0\U0010ffff&<]>")
    )
)
def test_any_text_survives_being_written_and_read(text):
    written = serialise(set_text(parse("<a/>", "job.xml"), text))
    assert get_text(parse(written.encode(), "job.xml")) == text
    assert not set(written) & set("\r\x1b\x85\u2028")


def test_the_version_is_1_1_only_where_needed():
    assert "version='1.0'" in serialise(parse("<a>b</a>", "job.xml"))
    assert serialise(parse("<a>\x1b</a>", "job.xml")) == (
        "<?xml version='1.1' encoding='UTF-8'?>\n<a>&#x1b;</a>\n"
    )


@pytest.mark.parametrize(
    ("data", "place", "words"),
    [
        (" \n", "job.xml", "empty"),
        ("marked: yaml", "job.xml:1", "does not start with an element"),
        ("\n\n<?xml version='1.0'?>\n<a>\n<b></a>", "job.xml:5", "closing tag"),
        ("<a>\nx&marked;</a>", "job.xml:2", "&amp;"),
        ("<a>\nx && marked</a>", "job.xml:2", "&amp;"),
        ("<a>x<marked</a>", "job.xml:1", "&lt;"),
        ("<a>marked", "job.xml:1", "ends before"),
        ("<a/><marked/>", "job.xml:1", "after the root"),
        ("<a>\ud800marked</a>", "job.xml:1", "not well-formed"),
        ("<a>\nmarked\0</a>", "job.xml:2", "NUL"),
        ("<a>\n\nmarked&#x0;</a>", "job.xml:3", "NUL"),
        (b"<a>\nmarked\xe9</a>", "job.xml:2", "not valid utf-8"),
        (b"\xef\xbb\xbf<a>\n\xe9marked</a>", "job.xml:2", "not valid utf-8"),
        (b"<?xml version='1.0' encoding='base64'?><a/>", "job.xml:1", "unknown encoding"),
        ("<!-- -->\n<!DOCTYPE a [<!ENTITY b 'marked'>]><a>&b;</a>", "job.xml:2", "DOCTYPE"),
        ("<!DOCTYPE a SYSTEM 'marked.dtd'><a/>".encode("utf-16"), "job.xml:1", "DOCTYPE"),
        pytest.param("<a>" * 101 + "</a>" * 101, "job.xml:1", "100 elements", id="deep"),
        pytest.param("<a>" * 99_000 + "</a>" * 99_000, "job.xml:1", "100 elements", id="very deep"),
        pytest.param("<b/>" * 250_001, "job.xml", "250,000 elements", id="wide"),
    ],
)
def test_a_fault_has_its_place_and_quotes_nothing(data, place, words):
    with pytest.raises(InputError) as raised:
        parse(data, "job.xml")
    assert str(raised.value).startswith(f"{place}: ")
    assert words in str(raised.value)
    assert "marked" not in str(raised.value)


def test_a_document_past_the_size_limit_is_refused():
    with pytest.raises(InputError, match="16 MiB"):
        parse(b" " * (document.MAX_BYTES + 1), "job.xml")


def test_a_document_at_the_depth_limit_can_be_compared():
    old, new = (parse("<a>" * 100 + text + "</a>" * 100, "job.xml") for text in "xy")
    assert [(change.old, change.new) for change in compare(new, old)] == [("x", "y")]


def test_references_that_double_at_each_level_are_not_all_expanded():
    levels = "".join(
        f'<l{n}><a reference="../../l{n - 1}"/><b reference="../../l{n - 1}"/></l{n}>'
        for n in range(1, 60)
    )
    assert len(list(tidy(parse(f"<r><l0>x</l0>{levels}</r>", "job.xml")).iter())) < 25_000


def test_damaged_documents_give_an_error_or_a_usable_tree():
    sound = (
        b"<?xml version='1.1' encoding='UTF-8'?><flow-definition><!-- c --><logRotator>"
        b"<numToKeep>1</numToKeep></logRotator><triggers class='vector'><a.B><spec>&#x1b;&amp;"
        b"</spec></a.B></triggers><c reference='../triggers'/><d><![CDATA[e]]></d>"
        b"<authToken>f</authToken></flow-definition>"
    )
    pieces = [b"", b"\0", b"\xff", b"<", b"&#", b"&#x110000;", b"<!DOCTYPE", b"]]>", b"../", b"<?"]
    pieces += [b"<e/>", b"<x:y xmlns:x='z'/>", b"text", b" reference='.'", b" class=''", b"[0]"]
    chance, clean, outcomes = random.Random(1), parse(sound, "job.xml"), set()
    for _ in range(3000):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice((0, 0, 1, 9))] = chance.choice(pieces)
        try:
            root = parse(bytes(data), "job.xml")
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("drift" if compare(root, clean, ignore=["//spec"]) else "quiet")
            assert compare(parse(serialise(tidy(root)), "tidy.xml"), root) == []
    assert outcomes == {"refused", "drift", "quiet"}
