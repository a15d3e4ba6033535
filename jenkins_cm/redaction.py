"""The last guard against leaks: every message and value passes through here on its way out."""

from __future__ import annotations

import base64
import html
import json
import re
import threading
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from jenkins_cm.change import HIDDEN

# Jenkins' ciphertext, password hashes, the bridge's digests, and a password inside a URL.
_ALWAYS = (
    r"\{AQAAAB[A-Za-z0-9+/=]*\}?"
    r"|(?:#jbcrypt:)?\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
    r"|\{hmac:[0-9a-f]+\}"
    r"|(?<=://)[^/\s:@]+:[^/\s@$]+(?=@)"
)
# A shorter secret is replaced only where it stands alone, or it would shred ordinary words.
_SHORT = 6
_SHORTEST_LINE = 12
LONGEST_DERIVED = 512
SECRET_VARIABLE = re.compile(r"(^|_)(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|PRIVATE_KEY)$", re.I)


class Redactor:
    """Knows the secrets of one run, in the spellings that tools commonly give them."""

    def __init__(self) -> None:
        self._secrets: dict[str, bool] = {}
        self._pattern: re.Pattern[str] | None = None
        self._lock = threading.Lock()

    def add(self, secret: str, *, derived: bool = False) -> None:
        """A `derived` text is secret as a whole, though most of its lines are not."""
        known = self._secrets.get(secret)
        if secret.strip() and (known is None or (known and not derived)):
            with self._lock:
                self._secrets[str(secret)] = derived
                self._pattern = None

    def scrub(self, text: str) -> str:
        return self._compiled().sub(HIDDEN, text)

    def finds(self, text: str) -> bool:
        return self._compiled().search(text) is not None

    def _compiled(self) -> re.Pattern[str]:
        with self._lock:
            if self._pattern is None:
                forms = {form for each in self._secrets.items() for form in _spellings(*each)}
                choices = [
                    re.escape(form) if len(form) >= _SHORT else rf"(?<!\w){re.escape(form)}(?!\w)"
                    for form in sorted(forms, key=len, reverse=True)
                ]
                self._pattern = re.compile("|".join([*choices, _ALWAYS]))
            return self._pattern


def _spellings(secret: str, derived: bool) -> Iterator[str]:
    text = secret.strip()
    if derived:
        # A long one is a document, which is hidden as a change and is too costly to search for.
        yield from [text] if len(text) <= LONGEST_DERIVED else []
        return
    raw = text.encode("utf-8", "replace")
    yield from (text, quote(raw, safe=""), quote_plus(raw), json.dumps(text)[1:-1])
    yield from (repr(text)[1:-1], html.escape(text, quote=False))
    yield html.escape(text).replace("&#x27;", "&apos;")
    if len(text) >= _SHORT:
        yield base64.b64encode(raw).decode().rstrip("=")
    # A message may quote a key or a file in part.
    yield from (line.strip() for line in text.splitlines() if len(line.strip()) >= _SHORTEST_LINE)
