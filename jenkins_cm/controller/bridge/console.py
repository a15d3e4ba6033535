"""Gets a payload to the bridge through the script console, in requests that a proxy lets pass."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from jenkins_cm.controller.bridge.groovy import source
from jenkins_cm.controller.reply import Dropped, Refused

if TYPE_CHECKING:
    from jenkins_cm.controller.client import Client

_REQUEST = """\
def stapler = org.kohsuke.stapler.Stapler
def request = stapler.methods.name.contains('getCurrentRequest2') ?
    stapler.currentRequest2 : stapler.currentRequest
def context = request.servletContext
def upload = request.getParameter('upload')
"""
# Compiling the bridge takes far longer than running it, and each compiled script is a new class in
# the controller's memory. So the console gets only this, and the class is kept. Groovy would also
# hold on to each loader's own class until memory runs short, so the loader removes itself.
LOADER = f"""\
// jenkins-cm bridge 1
{_REQUEST}\
String source = request.getParameter('source'), payload = request.getParameter('payload')
if (upload != null) {{
    String text = context.getAttribute('jenkins-cm.upload.' + upload) ?: ''
    context.removeAttribute('jenkins-cm.upload.' + upload)
    if (text.length() != request.getParameter('length') as int) return 'jenkins-cm needs its source'
    int cut = text.lastIndexOf(10) + 1
    source = text.substring(0, cut) ?: null
    payload = text.substring(cut)
}}
def kept = context.getAttribute('jenkins-cm.bridge')
def build = request.getParameter('build')
if (kept == null || kept[0] != build) {{
    if (source == null) return 'jenkins-cm needs its source'
    kept = [build, new GroovyClassLoader(stapler.classLoader).parseClass(source, 'bridge.groovy')]
    context.setAttribute('jenkins-cm.bridge', kept)
}}
String answer = kept[1].newInstance().answer(payload)
out.print(answer)
def checksum = new java.util.zip.CRC32()
checksum.update(answer.getBytes('UTF-8'))
long sum = checksum.value
org.codehaus.groovy.runtime.InvokerHelper.removeClass(getClass())
sum
"""
UPLOADER = f"""\
// jenkins-cm upload 1
{_REQUEST}\
String name = 'jenkins-cm.upload.' + upload, text = request.getParameter('text')
int offset = request.getParameter('offset') as int
def held = context.getAttribute(name)
if (held == null) {{
    context.setAttribute(name, held = new StringBuffer())
    Runnable drop = {{ context.removeAttribute(name) }}
    jenkins.util.Timer.get().schedule(drop, 1, java.util.concurrent.TimeUnit.HOURS)
}}
if (offset <= held.length()) held.replace(offset, offset + text.length(), text)
null
"""
LARGEST_REQUEST = 1_000_000
"""In bytes. nginx stops at 1 MiB unless told otherwise, and Tomcat at 2."""
SMALLEST_LIMIT = 8_000
"""A request of this size that is still refused is not refused for its size."""


class Console:
    """Safe to share between threads. It learns the size limit from the requests that fail.

    What does not fit is uploaded in parts, which changes nothing, and a small request then runs it.
    """

    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client
        self._compiled = False
        self._limit = LARGEST_REQUEST
        self._largest_passed = 0

    def send(self, payload: str, *, reads: bool, alone: bool, timeout: float) -> str:
        """What the console printed. `payload` is one line of ASCII."""
        for with_source in (not self._compiled, True):
            text = None
            while text is None:
                text = self._attempt(payload, with_source, reads, alone=alone, timeout=timeout)
            # Jenkins has restarted, or another version has used it. No call has run.
            if not text.startswith("Result: jenkins-cm needs its source"):
                break
        self._compiled = True
        return str(text)

    def _attempt(self, payload: str, with_source: bool, reads: bool, **options: Any) -> str | None:
        """None if nothing has run, and the limit has been lowered."""
        body = _loader(with_source=with_source) + b"&" + _form(payload=payload)
        # A 500 does not say whether a write has run, so a write never tries out a new size.
        untried = not reads and 0 < self._largest_passed < len(body)
        if untried or len(body) > self._limit:
            text = (source() if with_source else "") + payload
            upload = self._upload(text)
            body = _loader(with_source=False) + b"&" + _form(upload=upload, length=str(len(text)))
        return self._post(body, reads, **options)

    def _upload(self, text: str) -> str:
        upload, offset = os.urandom(16).hex(), 0
        while offset < len(text):
            size = self._limit
            while True:
                part = text[offset : offset + size]
                body = _form(script=UPLOADER, upload=upload, offset=str(offset), text=part)
                if len(body) <= self._limit:
                    break
                size = len(part) * self._limit // len(body) * 9 // 10
            if self._post(body, True) is not None:
                offset += len(part)
        return upload

    def _post(self, body: bytes, reads: bool, **options: Any) -> str | None:
        kind = "application/x-www-form-urlencoded; charset=UTF-8"
        try:
            reply = self._client().request(
                "POST", "scriptText", body, kind, reads=reads, bridged=True, **options
            )
        except (Refused, Dropped) as error:
            # Past a limit nginx answers 413, and Jenkins' own Jetty 400 or 500, or it hangs up.
            status = error.status if isinstance(error, Refused) else None
            likely = reads and status in (400, 500, None) and len(body) > self._largest_passed
            if not (status == 413 or likely) or len(body) <= SMALLEST_LIMIT:
                raise
            self._limit = min(self._limit, max(len(body) // 2, SMALLEST_LIMIT))
            return None
        self._largest_passed = max(self._largest_passed, len(body))
        return reply.text


@cache
def _loader(*, with_source: bool) -> bytes:
    build = hashlib.sha256(source().encode()).hexdigest()
    return _form(script=LOADER, build=build, **({"source": source()} if with_source else {}))


def _form(**fields: str) -> bytes:
    return b"&".join(b"%s=%s" % (name.encode(), _escaped(text)) for name, text in fields.items())


def _escaped(text: str) -> bytes:
    """Escapes only what a form parser reads: `quote` is slow, and makes XML half as large again."""
    data = text.encode("ascii")
    for special in b"%&+=;\r\n":
        data = data.replace(bytes([special]), b"%%%02X" % special)
    return data.replace(b" ", b"+")
