"""The Groovy files beside this one, joined into the one class that the controller compiles.

Each file holds imports and members of that class. One instance answers one request.

They are Groovy 2.4. Jenkins' classes are looked up by name, so that they compile without them.
A class is asked through its getters: Groovy reads `User.name` as `User.get('name')`, a new user.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)
_COMMENTS_AND_INDENTS = re.compile(r"^ *//.*\n|^ +", re.MULTILINE)
_REFUSAL = """\
class Refusal extends RuntimeException {
    Map details
    Refusal(String kind, String message, Map more = [:]) {
        super(message)
        details = [kind: kind, message: message] + more
    }
}
"""


@cache
def source() -> str:
    files = sorted(Path(__file__).parent.glob("*.groovy"))
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    imports = "".join(sorted(set(_IMPORT.findall(text))))
    members = _COMMENTS_AND_INDENTS.sub("", _IMPORT.sub("", text))
    return f"{imports}class Bridge {{\n{members}}}\n{_REFUSAL}"
