import hashlib

import pytest

from jenkins_cm.change import HIDDEN, Change
from jenkins_cm.config_xml import compare, mask, merge, parse, secret_texts, serialise
from jenkins_cm.config_xml import undecided_secrets as undecided
from jenkins_cm.errors import ResourceError

CIPHERTEXT = "{AQAAABAAAAAQc2VhbGVk}"


def digest(text):
    return f"{{hmac:{hashlib.sha256(text.encode()).hexdigest()}}}"


def job(secret, tag="anyName"):
    return parse(f"<project><{tag}>{secret}</{tag}></project>", "job.xml")


@pytest.mark.parametrize("declared", ["one", digest("one")])
def test_a_digest_tells_the_same_secret_from_a_rotated_one(declared):
    assert compare(job(declared), job(digest("one")), digest=digest) == []
    assert undecided(job(declared), job(digest("one")), digest=digest) == []
    assert compare(job(declared), job(digest("two")), digest=digest) == [Change.secret("anyName")]


def test_the_digest_is_of_the_real_text():
    assert compare(job("a&amp;&#x1b;"), job(digest("a&\x1b")), digest=digest) == []


def test_an_empty_secret_is_known_by_its_digest():
    assert compare(job(""), job(digest("")), digest=digest) == []
    assert compare(job(""), job(digest("one")), digest=digest) == [Change("anyName", HIDDEN, None)]


@pytest.mark.parametrize(
    ("declared", "live"),
    [
        ("one", CIPHERTEXT),
        ("", CIPHERTEXT),
        ("{AQAAABAAAAAQb3RoZXI=}", CIPHERTEXT),
        (CIPHERTEXT, digest("one")),
        ("one", "********"),
        ("one", "<secret-redacted/>"),
    ],
)
def test_a_secret_that_cannot_be_compared_is_quiet_and_listed(declared, live):
    assert compare(job(declared), job(live), digest=digest) == []
    assert undecided(job(declared), job(live), digest=digest) == ["anyName"]
    assert undecided(job(declared), job(live), ignore=["anyName"]) == []


def test_equal_ciphertexts_and_plain_texts_need_no_digest():
    assert undecided(job(CIPHERTEXT), job(CIPHERTEXT)) == []
    assert compare(job("a" * 64, "token"), job("b" * 64, "token")) == [Change.secret("token")]


def test_a_field_that_is_sealed_on_one_side_is_hidden_on_the_other():
    step = "<a.Step><name>{}</name><anyName>{}</anyName></a.Step>"
    live = job(step.format("old", CIPHERTEXT), "builders")
    declared = job(step.format("old", "one") + step.format("new", "marked"), "builders")
    (change,) = compare(declared, live)
    assert change.new == f"<a.Step>\n  <name>new</name>\n  <anyName>{HIDDEN}</anyName>\n</a.Step>"


def test_secrets_are_listed_and_masked_wherever_they_stand():
    root = job(
        f"<apiKey>one</apiKey><b>{CIPHERTEXT}</b><c password='two'/><d>https://me:three@host/</d>"
        "<usernameSecret>true</usernameSecret><passwordVariable>PW</passwordVariable>"
    )
    assert secret_texts(root) == ["one", CIPHERTEXT, "two", "me:three"]
    assert serialise(mask(root)[0], declaration=False) == (
        '<anyName><apiKey>(hidden)</apiKey><b>(hidden)</b><c password="(hidden)"/>'
        "<d>https://(hidden)@host/</d><usernameSecret>true</usernameSecret>"
        "<passwordVariable>PW</passwordVariable></anyName>"
    )


@pytest.mark.parametrize("placeholder", [digest("one"), "********"])
def test_a_placeholder_is_never_posted_in_place_of_a_secret(placeholder):
    with pytest.raises(ResourceError, match="<anyName> must be kept"):
        merge(job(""), job(placeholder), ignore=["anyName"])


@pytest.mark.parametrize(
    ("declared", "live"),
    [
        ("text", "bWFya2VkLWxlZ2FjeS0xNg=="),
        ("{" + "aB1" * 12 + "}", "{" + "aB2" * 12 + "}"),
        ("#jbcrypt:one", "#jbcrypt:two"),
    ],
)
def test_where_secrets_are_digests_a_text_that_only_looks_sealed_is_compared(declared, live):
    ours, theirs = job(declared, "token"), job(live, "token")
    assert compare(ours, theirs, digest=digest) == [Change.secret("token")]
    assert compare(theirs, theirs, digest=digest) == []
