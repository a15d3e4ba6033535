"""A secret that a run knows is found however it is encoded, and wherever it stands."""

import base64
import html
import json
import random
import re
import shlex
import textwrap
from urllib.parse import quote, quote_plus

import pytest
import yaml

from jenkins_cm.redaction import Kind, Redactor

ESCAPES = {
    "as it is": str,
    "URL": quote,
    "URL, with slashes": lambda text: quote(text, safe=""),
    "URL, lower case": lambda text: re.sub("%..", lambda found: found[0].lower(), quote(text)),
    "URL, twice": lambda text: quote(quote(text)),
    "form": quote_plus,
    "XML": html.escape,
    "XML, twice": lambda text: html.escape(html.escape(text)),
    "XML, by number": lambda text: re.sub(r"\W", lambda found: f"&#{ord(found[0])};", text),
    "JSON": json.dumps,
    "JSON, with slashes": lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/"),
    "JSON in JSON": lambda text: json.dumps(json.dumps(text)),
    "JSON in a URL": lambda text: quote(json.dumps(text)),
    "Python": repr,
    "Python's bytes": lambda text: repr(text.encode()),
    "shell": shlex.quote,
    "shell, as set -x": lambda text: "'" + text.replace("'", "'\\''") + "'",
    "shell, as printf %q": lambda text: re.sub(r"\W", r"\\\g<0>", text),
    "Make": lambda text: text.replace("$", "$$"),
    "YAML": lambda text: yaml.dump(text, default_style="'", width=9, allow_unicode=True),
}
ENCODINGS = {
    "base64": lambda data: base64.b64encode(data).decode(),
    "base64 for URLs": lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    "base64 in a URL": lambda data: quote(base64.b64encode(data), safe=""),
    "base64, wrapped": lambda data: "\r\n  ".join(
        textwrap.wrap(base64.b64encode(data).decode(), 7)
    ),
    "base64, wrapped in JSON": lambda data: json.dumps(
        base64.encodebytes(b"x" * 50 + data).decode()
    ),
    "hex": bytes.hex,
    "hex, upper case": lambda data: data.hex().upper(),
    "hex, as od": lambda data: "\n ".join(textwrap.wrap(data.hex(" "), 12)),
    "hex with colons": lambda data: data.hex(":"),
}


def samples():
    chance = random.Random(1)
    for _ in range(150):
        middle = chance.choices("abcXYZ059 '\"$&<>/+=?~;:@#ü€😀", k=chance.randrange(1, 30))
        yield "QQQ7" + "".join(middle) + "7WWW"


def knowing(*secrets):
    redactor = Redactor()
    for secret in secrets:
        redactor.add(secret)
    return redactor


@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
def test_an_escaped_secret_is_hidden_and_the_text_around_it_stays(escape):
    for secret in samples():
        scrubbed = knowing(secret).scrub(f"a%20b &amp; {escape(f'x{secret}y')} \\n z")
        assert re.fullmatch(r"a%20b &amp; \S*x\(hidden\)y\S*\s+\\n z", scrubbed), secret


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize("offset", range(3))
def test_an_encoded_secret_leaves_no_trace_at_any_offset(encode, offset):
    for secret in samples():
        # Another secret of the same length gives the same output, so none of it is left.
        other = "a" + secret[1:-1] + "z"
        one, two = (
            knowing(each).scrub(f"<{encode(b'user:'[: offset + 3] + each.encode() + b'...')}>")
            for each in (secret, other)
        )
        assert "(hidden)" in one, secret
        assert one == two, secret


@pytest.mark.parametrize("secret", ["one%41two\\nthree&amp;", "newsecret1", "41secret1"])
def test_a_secret_that_looks_escaped_is_found_too(secret):
    for text in (f"DOMAIN\\{secret}", f"100%{secret}", quote(secret), json.dumps(secret)):
        assert knowing(secret).finds(text), text


def test_secrets_that_overlap_are_both_hidden():
    assert knowing("first-shared", "shared-second").scrub("<first-shared-second>") == "<(hidden)>"


def test_ordinary_words_are_not_taken_for_a_secret():
    redactor = knowing("pass$word", "pass word", "adm", "a&b")
    assert not redactor.finds("the password of an administrator")
    assert redactor.scrub("adm, a%26b, a&amp;b") == "(hidden), (hidden), (hidden)"


def test_a_line_of_a_key_is_hidden_in_output_and_is_no_secret_by_itself():
    redactor = knowing("apiVersion: v1\ncertificate: QUJDREVGR0g=\n")
    assert redactor.scrub("bad line apiVersion: v1") == "bad line (hidden)"
    assert redactor.spans("bad line apiVersion: v1", Kind.WORD) == []


def test_a_secret_that_is_learnt_later_is_found_from_then_on():
    redactor = knowing("first-secret")
    assert not redactor.finds("second-secret")
    redactor.add("second-secret")
    assert redactor.scrub("first-secret second-secret") == "(hidden) (hidden)"


def test_each_of_a_thousand_secrets_is_found():
    secrets = [f"a-long-shared-start-{number:04}-and-end" for number in range(1000)]
    assert knowing(*secrets).scrub(", ".join(secrets)) == ", ".join(["(hidden)"] * 1000)


def test_a_secret_is_hidden_beside_fixed_wording_and_where_it_overlaps_it(monkeypatch):
    monkeypatch.setattr("jenkins_cm.redaction._FIXED_WORDING", {"so a comma ends it"})
    redactor = Redactor()
    redactor.add("a")
    assert redactor.scrub("a so a comma ends it a") == "(hidden) so a comma ends it (hidden)"
    assert redactor.scrub("so a comma") == "so (hidden) comma"
    redactor.add("it all")
    assert redactor.scrub("so a comma ends it all") == "so a comma ends (hidden)"
