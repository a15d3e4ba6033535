"""The verbs for an answer that only this controller can read."""

from __future__ import annotations

import json
import re

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, perform, verb

_HEADING = b"jenkins-cm backup 1\n"
_DIGEST = re.compile(r"\{hmac:[0-9a-f]{64}\}")


@verb("seal")
def seal(context: Context, call: Json) -> str:
    if call["read"]["verb"] not in ("read", "get", "build", "user"):
        raise BridgeError("failed", "only a read can be sealed")
    cipher, text = context.jenkins.cipher, json.dumps(perform(context, call["read"]))
    text = _DIGEST.sub(lambda found: cipher.encrypt(context.secret_for(found[0])), text)
    return cipher.encrypt(_HEADING + text.encode())


@verb("unseal")
def unseal(context: Context, call: Json) -> object:
    text = context.jenkins.cipher.decrypt(call["sealed"]) or b""
    if not text.startswith(_HEADING):
        raise BridgeError("bad_value", "this controller does not have the key to that backup")
    return json.loads(text.removeprefix(_HEADING))
