"""What a secret is: by its name, by a sealed form, or by its shape inside a longer text.

Nothing else in the package has a list of these. The bridge gets its part as data, `FOR_BRIDGE`.
The secrets that one run has met are searched for by `redaction`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

from jenkins_cm.change import HIDDEN

Span: TypeAlias = tuple[int, int]

# Names. The patterns are for a name's words, in lower case and joined by underscores.

_STEMS = re.compile(r"pass|pw|psw|secret|token|key|hook|pat|plaintext|encrypted")
"""Every secret name has one of these in it, once its letter case is folded."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = r"pass_?(word|phrase|code)|passwd|secret|token"
_SECRET_NAME = re.compile(
    rf"({_PASSWORD})(_?(hash|value|bytes|text|string|b|base))?$"
    r"|(^|_)(db|ssh|store|key|user|admin|root|smtp|proxy|bind)?(pass|pw|psw)$|.pwd$|_pat$"
    r"|(secret|private|api|access|auth|license|encryption|integration|legacy|signing|deploy|ssh"
    r"|master|account|routing)_?key(_base|_b|_data)?$"
    r"|web_?hook(_?ur[li])?$"
    r"|^(encrypted_value|plain_text|uploaded_keystore_bytes)$"
)
_INNER_WORD = re.compile(rf"({_PASSWORD}|(api|private)_?key|(^|_)pass)_")
_HARMLESS_NAME = re.compile(
    # Something about a secret, and not the secret itself.
    r"_(ids?|names?|files?|path|dir|(?<!hook_)ur[li]|endpoint|server|host|var|variables?|type|class"
    r"|format|length|ttl|expiry|timeout|policy|header|field|label|user|username|credentials?|count"
    r"|rate|threshold|arn|ref|scopes?|mode|method|source|store|parameters?|enabled|required)$"
    r"|(^|_)(public|pub|host|cache|project|repo|repository|issue|space|sort|primary|foreign"
    r"|partition|lock|tag|label|object|bucket|site|metric|config|property)_key$"
    r"|^old_?pwd$|(^|_)(page|next|continuation)_token$|(^|_)(first|second|single|must|on)_pass$"
)
_NO_SECRET = re.compile(
    r"\s*(?:(?i:true|false)|\$\{[^{}]+\}|\$[A-Z_][A-Z0-9_]*|%\w+%|\{\{.*\}\}|\(hidden\)|)\s*"
)
_LOGIN_NAME = re.compile(r"(user_?name|bind_name|manager_dn|bind_dn|client_id)$")
_SHORTEST_UNDECLARED = 8
_WORD_OR_PATH = re.compile(r"[A-Za-z]{1,12}|(~|\.{0,2})(/[\w.-]+)+")
_VARIABLE = re.compile(r"\$\{([A-Za-z_][\w.-]*)(?::-[^{}]*)?\}")

NAME_FIELDS = ("name", "key")
VALUE_FIELDS = ("value", "default", "defaultValue")
"""A variable or a parameter is a pair of such fields, and its value goes by its name."""


def is_secret(name: str, value: object) -> bool:
    """Whether a plain value is a secret by its name. A flag or a `${REFERENCE}` is none."""
    if not (isinstance(value, str) and is_secret_name(name)) or _NO_SECRET.fullmatch(value):
        return False
    # Any `*_KEY` may be a secret, but `TEAM_KEY=payments` is none.
    return not (_is_any_key(name) and _WORD_OR_PATH.fullmatch(value))


@lru_cache(maxsize=8192)
def is_secret_name(name: str) -> bool:
    """For a field, an XML element, a parameter or an environment variable."""
    if not _STEMS.search(name.casefold()) or _HARMLESS_NAME.search(words := _words(name)):
        return False
    if _SECRET_NAME.search(words):
        return True
    # `DB_PASSWORD_PROD` is one, but a field such as `tokenMacro` is mostly about something else.
    return _is_any_key(name) or (name.isupper() and _INNER_WORD.search(words) is not None)


def name_at(path: Sequence[str]) -> str:
    """The name that a value goes by, where the path names each list item after its own name."""
    return path[-2] if len(path) > 1 and path[-1] in VALUE_FIELDS else path[-1]


def name_in(fields: Mapping[str, Any], key: str) -> str:
    """The name that one value of a mapping goes by."""
    names = (fields.get(each) for each in (*NAME_FIELDS, "kind")) if key in VALUE_FIELDS else ()
    return next((name for name in names if isinstance(name, str) and is_secret_name(name)), key)


def secrets_in(environment: Mapping[str, str | None]) -> Iterator[str]:
    """Nobody declared these, so one that is short enough to be something else does not count."""
    for name, value in environment.items():
        if value and len(value) >= _SHORTEST_UNDECLARED and is_secret(name, value):
            yield value


def is_key_material(name: str) -> bool:
    """Whether it names a secret that has a format, so that an empty one can never work."""
    return _words(name).endswith(("private_key", "certificate_chain", "cert_chain"))


def is_login_name(name: str) -> bool:
    """Whether it names the account that a password beside it belongs to."""
    return _LOGIN_NAME.search(_words(name)) is not None


def variable_in(secret: str) -> str | None:
    """NAME, if the secret is exactly `${NAME}`, as other tools write a variable."""
    found = _VARIABLE.fullmatch(secret.strip())
    return found[1] if found else None


def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


def _is_any_key(name: str) -> bool:
    return name.lower().endswith(("_key", "-key", ".key")) and not _SECRET_NAME.search(_words(name))


# Sealed forms: what stands for a secret without being it.

REDACTED = "********"
"""What Jenkins shows to a login that may read a config and not change it."""
SEALED_STARTS = ("{", "#", "$", "*")
_DIGEST = re.compile(r"\{hmac:[0-9a-f]{64}\}")
_SALTED_HASH = r"#jbcrypt:[^\s<\"']+|\$PBKDF2[^\s<\"']+|\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
_SEALED = re.compile(rf"\{{hmac:\w+\}}|\{{AQAAA[A-Za-z0-9+/=]*\}}?|{_SALTED_HASH}")
# The credentials plugin's SecretBytes has no version byte to know it by.
_IN_BRACES = re.compile(r"(?<!\$)\{[A-Za-z0-9+/]{32,}={0,2}\}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{22,}={0,2}")

FOR_BRIDGE = {
    "name": f"(?i){_STEMS.pattern}",
    "ciphertext": r'\{(?<![^>"]\{)[A-Za-z0-9+/]{20,}={0,2}\}(?=[<"]|$)',
}
"""Patterns that Java and Python read alike. They can be wide, since the controller checks each
match against its own secrets. A ciphertext is a whole text, element or attribute."""


def is_digest(value: object) -> bool:
    """Whether a value that the bridge read stands for a secret."""
    return isinstance(value, str) and _DIGEST.fullmatch(value) is not None


def has_digest(text: str) -> bool:
    return _DIGEST.search(text) is not None


def is_placeholder(text: str) -> bool:
    """Whether posting this text would destroy the secret that it stands for."""
    return text == REDACTED or is_digest(text)


def is_sealed(text: str) -> bool:
    """Whether a text is a ciphertext, hash, digest or redaction, and so not the secret itself."""
    text = text.strip()
    return text.startswith(SEALED_STARTS) and bool(
        text == REDACTED or _SEALED.fullmatch(text) or _IN_BRACES.fullmatch(text)
    )


def has_sealed(text: str) -> bool:
    return _SEALED.search(text) is not None


def is_ciphertext(text: str) -> bool:
    """Whether it is surely one of Jenkins' `Secret` class."""
    return text.startswith("{AQAAA")


def is_salted_hash(text: str) -> bool:
    return re.match(_SALTED_HASH, text) is not None


def may_be_old_ciphertext(text: str) -> bool:
    """Before Jenkins 2.44 a ciphertext was bare base64, of whole AES blocks."""
    if len(text) % 4 or not _BASE64.fullmatch(text) or len(text.rstrip("=")) * 3 // 4 % 16:
        return False
    return text.endswith("=") or not (text.islower() or text.isupper() or text.isalpha())


# Shapes inside a longer text, such as a URL, a script or a managed file.

_LOGIN = re.compile(r"://([^/\s:@<>\"']{0,200}):([^/\s<>\"]{1,500})@")
_LONE_LOGIN = re.compile(r"https?://([\w.~+=%-]{1,500}):?@")
_USER_NAME = re.compile(r"(?=.{1,24}$)(?:[A-Z]?[a-z]++[._-]?){1,4}\d{0,4}|.+%40.+|%\w+%")
_REFERENCE = re.compile(r"\$[{(A-Za-z_]|%\w+%$|\{\{|`|\(hidden\)|\*+$|@\w+@$")
_BY_THEMSELVES = tuple(
    (sign, re.compile(pattern))
    for sign, pattern in (
        (
            "PRIVATE KEY",
            r"(?s)(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
            r".*?(?:-----END [A-Z0-9 ]{0,30}-----|\Z))",
        ),
        ("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{8,})"),
        ("/webhook", r"(?:discord(?:app)?\.com/api|\.office\.com)/webhook\w*/([\w/@-]{8,})"),
        ("/hooks/", r"https?://[\w.:-]+/hooks/([a-z0-9]{26}|\w{17}/\w{40,})\b"),
        ("api.telegram.org", r"api\.telegram\.org/bot(\d+:[\w-]+)"),
        ("sig=", r"[?&;]sig=([\w%+/=-]{20,})"),
        ("_", r"\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|(?:npm|sq[apu]|[sr]k_live)_[^\W_]{24,})"),
        ("-", r"\b((?:glpat|glrt|xox[abeprs])-[\w-]{16,})"),
        ("eyJ", r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"),
        (
            "uthorization",
            r"uthorization[\"']?: *[\"']?(?:[Bb]earer|[Bb]asic|token) ([\w.~+/=-]{6,})",
        ),
        ("curl", r"curl\b[^\n|;&]{0,500}? (?:-u|--user)[ =]?[\"']?[^\s:]{0,200}:([^\s\"']+)"),
    )
)
_NAME = re.compile(r"(?<![\w.-])[\w.-]{2,100}+(?=[\"'>]|[ \t]*[:=]| )")
_QUOTED = r"(?:'([^'\n]{1,500})'|\"([^\"\n]{1,500})\")"
_AFTER_A_NAME = re.compile(
    rf"[ \t]*=[ \t]*{_QUOTED}"
    r"|=([^\s\"'&;<>()=\\][^\s\"'&;<>()\\]{0,500}+)(?!\()"
    rf"|[\"']?[ \t]*:[ \t]*{_QUOTED}(?=[ \t]*(?:[,;)}}\]\r\n]|$))"
    r"|[\"'][ \t]+value=[\"']([^\"'\n]{1,500})"
)
_AFTER_A_TAG = re.compile(r"(?: [^<>]{0,200})?>\s*+(?:<!\[CDATA\[(.{1,5000}?)\]\]>|([^<]*[^<\s]))")
_AFTER_A_FLAG = re.compile(rf" +(?:{_QUOTED}|([^\s\"'<>|;&\\-][^\s\"';]*))")
# In `token = other` and `password: other`, the last word is as likely to be a variable.
_REST_OF_A_LINE = re.compile(r"(?m)(?::| +=) +([^\s\"'()\[\]{}]{1,500})\r?$")
_RANDOM = re.compile(r"(?<![\w+/=.@:-])[\w+/-]{24,200}+={0,2}(?![\w.@])")
_PUBLIC = re.compile(r"(?:ssh|ecdsa)-\S+ AAAA|BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY)")
_SHORTEST_INSIDE = 3


def plain_spans(text: str, *, user_names: bool = True) -> list[Span]:
    """Where a text holds a secret that is not sealed, in order.

    `user_names` takes the name before a URL's password along with it.
    """
    if text.isalnum() or text.isspace():
        return []
    return merged([*_in_urls(text, user_names), *_by_themselves(text), *_after_names(text)])


def spans(text: str) -> list[Span]:
    """Where a text holds a secret in any form, in order."""
    if not text or text.isalnum():
        return []
    return list((_spans if len(text) > _LONGEST_CACHED else _cached_spans)(text))


def _spans(text: str) -> list[Span]:
    sealed = (found.span() for each in (_SEALED, _IN_BRACES) for found in each.finditer(text))
    return merged([*plain_spans(text), *sealed])


# The jobs of one template have most of their texts in common, and each is searched several times.
_cached_spans, _LONGEST_CACHED = lru_cache(maxsize=4096)(_spans), 2048


def scrub(text: str) -> str:
    return replaced(text, spans(text))


def holds_secret(name: str, value: object) -> bool:
    """Whether a value must not be shown, by its name or by anything in it."""
    return isinstance(value, str) and (is_secret(name, value) or bool(spans(value)))


def may_hold_secret(name: str, text: str) -> bool:
    """Whether a person should look at a text that is no secret by any of the rules above."""
    if _NO_SECRET.fullmatch(text) or _PUBLIC.search(text):
        return False
    words = _words(name)
    if is_secret_name(name) or (_INNER_WORD.search(words) and not _HARMLESS_NAME.search(words)):
        return not text.isdigit()
    if any(_literal(_REST_OF_A_LINE.match(text, each.end())) for each in _secret_names(text)):
        return True
    return not _HARMLESS_NAME.search(f"_{words}") and any(map(_is_random, _RANDOM.findall(text)))


def merged(found: Iterable[Span]) -> list[Span]:
    """In order, and with those that overlap or touch joined."""
    joined: list[Span] = []
    for start, end in sorted(found):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def replaced(text: str, found: Sequence[Span], by: Callable[[str], str] = lambda _: HIDDEN) -> str:
    """`found` is as `merged` gives it."""
    parts: list[str] = []
    done = 0
    for start, end in found:
        parts += text[done:start], by(text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def _in_urls(text: str, user_names: bool) -> Iterator[Span]:
    if "@" not in text:
        return
    for found in _LOGIN.finditer(text):
        if not _REFERENCE.match(found[2]):
            yield found.start(1 if user_names or found[2] == "x-oauth-basic" else 2), found.end(2)
    for found in _LONE_LOGIN.finditer(text):
        if not _USER_NAME.fullmatch(found[1]):
            yield found.span(1)


def _by_themselves(text: str) -> Iterator[Span]:
    for sign, pattern in _BY_THEMSELVES:
        for found in pattern.finditer(text) if sign in text else ():
            if not _REFERENCE.match(found[1]):
                yield found.span(1)


def _secret_names(text: str) -> Iterator[re.Match[str]]:
    names = _NAME.finditer(text) if _STEMS.search(text.casefold()) else ()
    return (found for found in names if is_secret_name(found[0]))


def _after_names(text: str) -> Iterator[Span]:
    for name in _secret_names(text):
        start, end = name.span()
        if text[start - 1 : start] == "<":
            found = _AFTER_A_TAG.match(text, end)
            found = found if found and text.find(f"</{name[0]}>", end, end + 9999) > 0 else None
        else:
            found = _AFTER_A_NAME.match(text, end)
        if not found and name[0].startswith("--"):
            found = _AFTER_A_FLAG.match(text, end)
        if not found and not text[max(start - 80, 0) : start].rpartition("\n")[2].strip(" \t-"):
            found = _REST_OF_A_LINE.match(text, end)
            found = found if found and re.search(r"[^A-Za-z_.]", found[1]) else None
        if found and is_secret(name[0], _literal(found)):
            yield found.span(found.lastindex or 0)


def _literal(found: re.Match[str] | None) -> str:
    """The value that was matched, unless it is worked out when a script runs."""
    value = found[found.lastindex or 0] if found else ""
    nothing = len(value) < _SHORTEST_INSIDE or value.lower() in ("null", "none", "true", "false")
    return "" if nothing or _REFERENCE.match(value) else value


def _is_random(word: str) -> bool:
    """Not a commit, a checksum or a UUID, which are everywhere in jobs."""
    if re.fullmatch(r"[0-9a-fA-F-]+", word):
        return len(word) in (32, 34) and "-" not in word
    kinds = [each.isdigit() + 2 * each.isupper() for each in word if each.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    return kinds.count(1) > 1 and changes > 0.4 * len(word)
