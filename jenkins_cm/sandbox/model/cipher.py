"""Ciphertext that looks and behaves like Jenkins' own. It is not AES, and only this home reads it.

The key lies in the same home, as Jenkins' does, so this keeps a secret from a glance or a search
and not from someone who can read the directory.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import os
import re
import struct

CIPHERTEXT = re.compile(r"\{[A-Za-z0-9+/]{20,}={0,2}\}")
_HEADER = struct.Struct(">BII")
_BLOCK = 16


class Cipher:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def _mask(self, nonce: bytes, data: bytes) -> bytes:
        stream = hashlib.shake_256(self._key + nonce).digest(len(data))
        return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))

    def _vector(self, nonce: bytes, masked: bytes) -> bytes:
        return nonce + hmac.digest(self._key, nonce + masked, "sha256")[:8]

    def encrypt(self, plain: bytes) -> str:
        """Different each time, as with Jenkins' random initialisation vector."""
        padding = _BLOCK - len(plain) % _BLOCK
        nonce = os.urandom(8)
        masked = self._mask(nonce, plain + bytes([padding]) * padding)
        packed = _HEADER.pack(1, _BLOCK, len(masked)) + self._vector(nonce, masked) + masked
        return "{" + base64.b64encode(packed).decode() + "}"

    def decrypt(self, text: str) -> bytes | None:
        """None for plain text, and for the ciphertext of another controller."""
        if not CIPHERTEXT.fullmatch(text) or len(text) % 4 != 2:
            return None
        packed = base64.b64decode(text[1:-1])[_HEADER.size :]
        vector, masked = packed[:_BLOCK], packed[_BLOCK:]
        if vector != self._vector(vector[:8], masked):
            return None
        padded = self._mask(vector[:8], masked)
        return padded[: -padded[-1]]

    def reveal(self, text: str) -> str:
        plain = self.decrypt(text)
        return text if plain is None else plain.decode(errors="replace")

    def as_secret(self, text: str) -> str:
        """As `Secret.fromString`: what does not decrypt is the secret itself."""
        return self.encrypt(text.encode()) if self.decrypt(text) is None else text

    def as_secret_bytes(self, text: str) -> str:
        """As `SecretBytes.fromString`, whose plain form is base64."""
        if self.decrypt(text) is not None:
            return text
        try:
            return self.encrypt(base64.b64decode(text))
        except ValueError:
            return self.encrypt(b"")

    def redact(self, xml: str, mask: str) -> str:
        return CIPHERTEXT.sub(lambda m: m[0] if self.decrypt(m[0]) is None else mask, xml)
