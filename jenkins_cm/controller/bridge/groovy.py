"""The Groovy files beside this one, joined into the one class that the controller compiles.

Each file holds imports and members of that class. One instance answers one request.

They are Groovy 2.4. Jenkins' classes are looked up by name, so that they compile without them.
A class is asked through its getters: Groovy reads `User.name` as `User.get('name')`, a new user.

A file in `on_demand` extends a plugin's classes. It becomes a text in `ON_DEMAND`, for its verb to
compile on a controller that has the plugin.
"""

from __future__ import annotations

import json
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
    later = ", ".join(map(_as_text, sorted(Path(__file__).parent.glob("on_demand/*.groovy"))))
    members += f"static final ON_DEMAND = [{later}]\n"
    return f"{imports}class Bridge {{\n{members}}}\n{_REFUSAL}"


def _as_text(file: Path) -> str:
    text = json.dumps(_COMMENTS_AND_INDENTS.sub("", file.read_text(encoding="utf-8")))
    return f"{file.stem}: " + text.replace("$", r"\$")
