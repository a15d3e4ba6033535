"""What follows an item that was renamed or moved: the entries in it, and references to either."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jenkins_cm.manifest.settings import REFERENCES
from jenkins_cm.manifest.steps import Step
from jenkins_cm.pulling.yaml_difference import Difference, Documents, NotEditable
from jenkins_cm.pulling.yaml_editor import Edit
from jenkins_cm.resources.base import Resource, overrides
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.registry import BUILT_IN, family_of, name_key, resource_type, unqualified
from jenkins_cm.resources.turn import Turn


def linked(step: Step, *kinds: str) -> list[tuple[str, str | None]]:
    """The family and identity of each that it has such a link to, the nearest folder first."""
    links = step.kind.links(step.declared)
    return [(link.family, link.identity) for link in links if link.kind in kinds]


def refuse_if_moved(step: Step, turn: Turn, move: Move | None) -> None:
    """For one that was not found at its path, or where the `move` of its folder has taken that."""
    holders = [(resource_type(family), name) for family, name in linked(step, "inside")]
    for kind, name in [(step.kind, step.identity), *holders]:
        if name and overrides(kind, "whereabouts"):
            searched = paths.key(move.path(name) if move else name)
            if others := [at for at in kind.whereabouts(turn, name) if paths.key(at) != searched]:
                what = "it" if kind is step.kind else "its folder"
                raise NotEditable(f"an owner mark shows that {what} may now be '{others[0]}'")
            return


@dataclass(frozen=True, slots=True)
class Move:
    item: Step
    to: str

    def carried(self, steps: Sequence[Step]) -> list[Step]:
        """What is in it, or is named after something in it as a build is. Itself too."""
        thing = self.item.family, self.item.identity
        same = [step for step in steps if (step.family, step.identity) == thing]
        sharing = {s.target for s in same if s.declared.location == self.item.declared.location}
        inside = [step for step in steps if thing in linked(step, "inside", "needs")]
        return [step for step in (*same, *inside) if step.target in sharing]

    def path(self, old: str) -> str:
        moves = {paths.key(self.item.declared.name): self.to}
        return old if (new := paths.rebased(paths.tidy(old), moves)) == paths.tidy(old) else new

    def name(self, old: str, like: Step) -> str:
        """A name or identity in that step's family. A view may share its name with a folder."""
        if like.kind.place is None or like.family == self.item.family:
            return self.path(old)
        folder, slash, own = old.rpartition("/")
        return self.path(folder) + slash + own

    def identity(self, old: str, like: Step) -> str:
        return old if (new := self.name(old, like)) == old else name_key(like.family, new)

    def ref(self, old: str, like: Step) -> str:
        plain, qualifier = unqualified(old)
        head, colon, name = plain.partition(":")
        brackets = f"[{self.identity(qualifier, like)}]" if qualifier else ""
        return head + colon + self.name(name, like) + brackets

    def resource(self, step: Step, resource: Resource) -> Resource:
        """As it would be declared at the new path. An item finds its own way there."""
        if (place := step.kind.place) is None or step.family == self.item.family:
            return resource
        return resource.model_copy(update={place: self.path(getattr(resource, place))})

    def edits(self, steps: Sequence[Step], documents: Documents) -> Iterator[Edit]:
        """Raises `NotEditable` unless all of them can be made."""
        carried = dict.fromkeys(self.carried(steps))
        families = {step.family: step for step in carried}
        sharing = {step.target for step in carried}
        staying = {s.declared.location: s.target for s in steps if s.target not in sharing}

        def followed(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(followed, value))
            head = value.partition(":")[0].strip() if isinstance(value, str) else ""
            like = families.get(family_of(head) if head in BUILT_IN else head)
            return self.ref(value, like) if like else value

        for step in (step for step in steps if step.target in sharing):
            new = {key: followed(step.written[key]) for key in REFERENCES if key in step.written}
            if step in carried:
                declared, place = step.declared, step.kind.place or "name"
                if place == "name":
                    new[declared.type_name] = self.path(declared.name)
                else:
                    new[place] = self.path(declared.text(place) or "")
            old = {key: value for key, value in step.written.items() if key in new}
            if old == new:
                continue
            try:
                if step.generator:
                    raise NotEditable(f"it is made by {step.generator.ref}")
                if other := staying.get(step.declared.location):
                    raise NotEditable(f"its entry is also for '{other}', where the old path stays")
                yield from Difference(documents).edits(old, new)
            except NotEditable as error:
                raise NotEditable(
                    f"it is now '{self.to}', and {step.ref} cannot follow: {error}",
                    error.location or step.declared.location,
                ) from None
