"""Jenkins' XML, read, compared and merged. Pure functions: none changes its arguments' trees.

- Read and write: `parse`, `parse_declared`, `serialise`, `get_text`, `set_text`.
- Compare: `compare`, `undecided_secrets`; `check_xpath` and `select` for `ignore`.
- Write: `loadable` to create, `merge` to update; then check what was read back with `losses`.
- Show one that is new: `contents`.
- Export: `tidy`. Pull: `adopted` for the tree, and `rewritten` for the user's text.
- Only `set_text` and the module `editing` work in place, for XML that is made from attributes.
- Secrets: `secret_elements`, `secret_texts`, `mask`.
- Types: `kind`, `family`, `same_kind`, `can_disable`, `needed_plugins`.

What is noise, a default or a secret is data, in `rules/*.toml`.
"""

from jenkins_cm.config_xml.adopting import adopted
from jenkins_cm.config_xml.comparison import compare, undecided_secrets
from jenkins_cm.config_xml.document import Element, get_text, parse, serialise, set_text
from jenkins_cm.config_xml.ignoring import check_xpath, select
from jenkins_cm.config_xml.kinds import can_disable, family, kind, same_kind
from jenkins_cm.config_xml.listing import contents
from jenkins_cm.config_xml.merging import loadable, merge
from jenkins_cm.config_xml.readback import DroppedElement, losses, needed_plugins
from jenkins_cm.config_xml.references import parse_declared
from jenkins_cm.config_xml.rewriting import rewritten
from jenkins_cm.config_xml.secrets import Digest, mask, secret_elements, secret_texts
from jenkins_cm.config_xml.tidying import tidy

__all__ = [
    "Digest",
    "DroppedElement",
    "Element",
    "adopted",
    "can_disable",
    "check_xpath",
    "compare",
    "contents",
    "family",
    "get_text",
    "kind",
    "loadable",
    "losses",
    "mask",
    "merge",
    "needed_plugins",
    "parse",
    "parse_declared",
    "rewritten",
    "same_kind",
    "secret_elements",
    "secret_texts",
    "select",
    "serialise",
    "set_text",
    "tidy",
    "undecided_secrets",
]
