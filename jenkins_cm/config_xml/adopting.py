"""A declared config with the fewest edits after which it says what the live one does.

Every difference between the two is a candidate. With all of them made, the declaration is the live
config; each that the comparison does not need is then taken back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

from jenkins_cm.config_xml.align import pair_freely, pair_in_order
from jenkins_cm.config_xml.document import Element, attributes_of
from jenkins_cm.config_xml.migration import migrated
from jenkins_cm.config_xml.normal import normal
from jenkins_cm.config_xml.table import is_item, rules_at
from jenkins_cm.config_xml.tidying import tidy_in_place

Fits = Callable[[Element], bool]
"""Whether a declaration would have no drift."""


@dataclass(frozen=True, slots=True, eq=False)
class _Edit:
    """In `parent`, `new` takes the place of `old`. With no `old`, it follows `after`."""

    parent: Element
    old: Element | None = None
    new: Element | None = None
    after: Element | None = None
    attribute: tuple[str, str | None] | None = None
    text: str | None = None


def adopted(declared: Element, live: Element, quick: Fits, exact: Fits | None = None) -> Element:
    """`exact` has the last word, and is asked only about the edits that `quick` leaves."""
    live = migrated(live)
    tidied = deepcopy(live)
    brief = dict(zip(live.iter(), tidied.iter(), strict=True))
    tidy_in_place(tidied)
    groups: dict[object, list[_Edit]] = {}
    for edit in _edits(declared, live, brief):
        groups.setdefault(_group(edit), []).append(edit)
    # An old spelling of a field stays if it can, and then makes the new one needless.
    every = sorted(groups.values(), key=lambda group: group[0].new is not None)
    needed = _needed(declared, every, quick)
    if exact is not None:
        if exact(_edited(declared, needed)):
            needed = _needed(declared, needed, exact)
        elif exact(_edited(declared, every)):
            needed = _needed(declared, every, exact)
    return _edited(declared, needed)


def _needed(declared: Element, groups: list[list[_Edit]], fits: Fits) -> list[list[_Edit]]:
    kept, doubtful = groups, [groups] * bool(groups)
    while doubtful:
        trial = doubtful.pop()
        rest = [group for group in kept if group not in trial]
        if fits(_edited(declared, rest)):
            kept = rest
        elif half := len(trial) // 2:
            doubtful += [trial[half:], trial[:half]]
    return kept


def _group(edit: _Edit) -> object:
    """Edits that only make sense together, though the comparison looks at some of them alone."""
    around = [edit.parent, *edit.parent.iterancestors()]
    if serial := [each for each in around if each.get("serialization")]:
        return serial[-1]  # Java's serial form counts its entries.
    holder = edit.parent.getparent()
    if edit.text is not None and holder is not None and holder.getparent() is not None:
        return holder if rules_at(holder).derived else edit
    return edit


def _edits(ours: Element, theirs: Element, brief: dict[Element, Element]) -> Iterator[_Edit]:
    own, live = dict(attributes_of(ours)), dict(attributes_of(theirs))
    for name in own | live:
        if name != "plugin" and own.get(name) != live.get(name):
            yield _Edit(ours, attribute=(name, live.get(name)))
    if not len(ours) and not len(theirs) and (ours.text or "") != (theirs.text or ""):
        yield _Edit(ours, text=theirs.text or "")
    counterparts = _counterparts(ours, theirs)
    yield from (_Edit(ours, old=child) for child in ours if child not in counterparts.values())
    after = None
    for child in theirs:
        if (old := counterparts.get(child)) is None:
            yield _Edit(ours, new=brief[child], after=after)
            continue
        after = old
        if _is_other_thing(old, child):
            yield _Edit(ours, old, brief[child])
        else:
            yield from _edits(old, child, brief)


def _is_other_thing(ours: Element, theirs: Element) -> bool:
    text_and_elements = any(
        (one.text or "").strip() and len(other) for one, other in ((ours, theirs), (theirs, ours))
    )
    referring = ours.get("reference") != theirs.get("reference")
    return text_and_elements or referring or normal(ours).sort != normal(theirs).sort


def _counterparts(ours: Element, theirs: Element) -> dict[Element, Element]:
    """Our child for each of theirs that has one. Fields go by name, and items by likeness."""
    rules = rules_at(ours)

    def is_field(tag: str) -> bool:
        once = all(len(list(side.iterchildren(tag))) < 2 for side in (ours, theirs))
        return once and not rules.is_list and not is_item(tag)

    names = set(filter(is_field, {child.tag for child in (*ours, *theirs)}))
    fields = {child.tag: child for child in ours if child.tag in names}
    found = {child: fields[child.tag] for child in theirs if child.tag in fields}
    items = ([normal(child) for child in side if child.tag not in names] for side in (ours, theirs))
    for left, right in (pair_freely if rules.unordered else pair_in_order)(*items):
        if left is not None and right is not None:
            found[right.element] = left.element
    return found


def _edited(declared: Element, groups: Sequence[list[_Edit]]) -> Element:
    root = deepcopy(declared)
    copy = dict(zip(declared.iter(), root.iter(), strict=True))
    edits = [edit for group in groups for edit in group]
    for edit in reversed(edits):
        parent, neighbour = copy[edit.parent], edit.after if edit.old is None else edit.old
        if edit.text is not None:
            parent.text = edit.text
        elif edit.attribute and edit.attribute[1] is None:
            del parent.attrib[edit.attribute[0]]
        elif edit.attribute:
            parent.set(edit.attribute[0], edit.attribute[1] or "")
        elif edit.new is not None:
            at = 0 if neighbour is None else parent.index(copy[neighbour]) + (edit.old is None)
            parent.insert(at, deepcopy(edit.new))
    for edit in edits:
        if edit.old is not None:
            (parent := copy[edit.parent]).remove(copy[edit.old])
            parent.text = parent.text if len(parent) else None
    return root
