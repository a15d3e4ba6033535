"""The live items of one controller, read in as few requests as the login allows.

With Administer, a read takes along a page of the items that were announced, and those whose
digest is the known one come without their XML. Without, each item costs one GET.
"""

from __future__ import annotations

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from jenkins_cm.controller import Controller, routes
from jenkins_cm.controller import Item as BridgeItem
from jenkins_cm.controller.bridge import SPLIT_FROM
from jenkins_cm.resources.folders import paths, spelling
from jenkins_cm.resources.folders.effects import is_computed
from jenkins_cm.resources.providers.xml.declaration import LiveConfig
from jenkins_cm.resources.turn import Turn

PAGE = 2_000


@dataclass(frozen=True, slots=True)
class Listed:
    path: str
    description: str | None


class LiveItems:
    """Shared by all turns on a controller."""

    def __init__(self, turn: Turn) -> None:
        self.jenkins = turn.jenkins
        self.bridged = turn.jenkins.administer
        self.unmoved: dict[str, str] = {}
        """Where an item is, by the key of the path that it has yet to be renamed to."""
        self.moving = threading.RLock()
        """Held to rename an item, or to look for one that may be on its way."""
        self._digest = turn.state.digest
        self._lock = threading.RLock()
        self._items: dict[str, LiveConfig | None] = {}
        self._children: dict[str, dict[str, str] | None] = {}
        self._no_folders: set[str] = set()
        self._respelt: dict[str, str] = {}
        self._expected: dict[str, str | None] = {}
        """By path, until its turn is over: the digest for which its XML is not needed."""
        self._queue: list[tuple[str, Future[LiveConfig | None]]] = []
        self._queue_lock = threading.Lock()
        self._in_flight = threading.Lock()
        """A script costs Jenkins as much as a write, so read-backs wait to share one."""

    @classmethod
    def of(cls, turn: Turn) -> LiveItems:
        return turn.shared(__name__, lambda: cls(turn))

    def expect(self, path: str, known: str | None = None) -> None:
        self._expected[path] = known

    def place(self, path: str) -> str:
        """Where a declared path is now: in a plan, its folder may not have been renamed yet."""
        return paths.rebased(paths.rebased(path, self.unmoved), self._respelt)

    def find(self, turn: Turn, path: str) -> LiveConfig | None:
        if self.bridged:
            with self._lock:
                if paths.key(path) not in self._items:
                    self._load(path)
                live = self._items[paths.key(path)]
        else:
            folder = spelling.as_live(turn, paths.parent(path))
            if folder != paths.parent(path):
                self._respelt[paths.key(folder)] = folder
            live = self._find_by_rest(paths.join(folder, paths.leaf(path)))
        if live and live.name != path:
            # Most folders tell letter case apart, so a URL must have the live spelling.
            self._respelt[paths.key(path)] = live.name
        return live

    def is_vacated(self, path: str) -> bool:
        """Whether a rename that is planned, and not done, takes away what is at this path."""
        return any(paths.key(path) == paths.key(place) for place in list(self.unmoved.values()))

    def is_folder(self, turn: Turn, path: str) -> bool | None:
        """Whether items can be created in it; None if it does not exist.

        It needs no right to read the item's config.
        """
        path = self.place(path)
        if self.bridged:
            return found.is_folder if (found := self.find(turn, path)) else None
        return None if self._names_in(path) is None else paths.key(path) not in self._no_folders

    def exists(self, turn: Turn, folder: str) -> bool:
        return self.is_folder(turn, folder) is not None

    def release(self, path: str, live: LiveConfig | None) -> None:
        """The turn of what is declared at this path is over, so its XML need not be held."""
        self._expected.pop(path, None)
        if live and (held := self._items.get(paths.key(live.name))) and held.xml is not None:
            self.note(held)

    def note(self, live: LiveConfig) -> None:
        self._items[paths.key(live.name)] = replace(live, xml=None)

    def fresh(self, path: str) -> LiveConfig | None:
        """Read past the cache. Threads that ask at the same time share a request."""
        path = paths.rebased(path, self._respelt)
        if not self.bridged:
            return self._get(path)
        answer: Future[LiveConfig | None] = Future()
        with self._queue_lock:
            self._queue.append((path, answer))
        with self._in_flight:
            with self._queue_lock:
                mine = any(future is answer for _, future in self._queue)
                batch, self._queue = (self._queue, []) if mine else ([], self._queue)
            self._answer(batch)
        live = answer.result()
        self._items[paths.key(path)] = replace(live, xml=None) if live else None
        return live

    def creating(self, path: str) -> None:
        """Nothing is in a folder that does not exist yet, so its children need no read."""
        self._children[paths.key(path)] = {}
        if (siblings := self._children.get(paths.key(paths.parent(path)))) is not None:
            siblings[paths.key(paths.leaf(path))] = paths.leaf(path)

    def forget(self, path: str) -> None:
        """Drop what is known of a path and of all below it."""
        with self._lock:
            for known in (self._items, self._children, self._respelt):
                for key in [key for key in list(known) if paths.within(key, path)]:
                    del known[key]
            self._children.pop(paths.key(paths.parent(path)), None)
            self._no_folders -= {key for key in self._no_folders if paths.within(key, path)}

    def _load(self, first: str) -> None:
        names, known = {paths.key(first): first}, {}
        for declared, digest in list(self._expected.items()):
            path = self.place(declared)
            for each in filter(None, (path, paths.parent(path))):
                if paths.key(each) not in self._items:
                    names.setdefault(paths.key(each), each)
            if digest:
                known[path] = digest
            if len(names) >= PAGE:
                break

        def read(part: list[str]) -> list[tuple[str, LiveConfig | None]]:
            found = self.jenkins.bridge.items(part, known=known)
            return [(paths.key(name), _live_config(item)) for name, item in found]

        for name, item in self.jenkins.bridge.take_early(names.values(), known).items():
            self._items[paths.key(name)] = _live_config(item)
        page = [name for key, name in names.items() if key not in self._items]
        if len(page) < SPLIT_FROM:
            self._items.update(read(page))
            return
        with ThreadPoolExecutor(2) as pool:
            for half in pool.map(read, (page[::2], page[1::2])):
                self._items.update(half)

    def _answer(self, batch: list[tuple[str, Future[LiveConfig | None]]]) -> None:
        try:
            found = self.jenkins.bridge.items([path for path, _ in batch])
            for (_, future), (_, item) in zip(batch, found, strict=True):
                future.set_result(_live_config(item))
        except BaseException as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)

    def _find_by_rest(self, path: str) -> LiveConfig | None:
        folder = paths.parent(path)
        if paths.key(folder) not in self._children and (live := self._get(path)):
            return live
        # One is missing, so many may be: a listing answers for all of them.
        name = (self._names_in(folder) or {}).get(paths.key(paths.leaf(path)))
        return None if name is None else self._get(paths.join(folder, name))

    def _names_in(self, folder: str) -> dict[str, str] | None:
        with self._lock:
            if paths.key(folder) not in self._children:
                found = self.jenkins.rest.get_json(routes.item(folder), "jobs[name]")
                names = {
                    paths.key(job["name"]): job["name"] for job in (found or {}).get("jobs", ())
                }
                self._children[paths.key(folder)] = None if found is None else names
                if found and ("jobs" not in found or is_computed(found.get("_class", ""))):
                    self._no_folders.add(paths.key(folder))
            return self._children[paths.key(folder)]

    def _get(self, path: str) -> LiveConfig | None:
        xml = self.jenkins.rest.item_xml(path)
        return None if xml is None else LiveConfig(path, self._digest(xml), xml)


def _live_config(item: BridgeItem | None) -> LiveConfig | None:
    if item is None:
        return None
    return LiveConfig(
        item.name, item.digest or "", item.xml, item.disabled is not None, item.folder
    )


def listing(jenkins: Controller, folder: str = "") -> list[Listed]:
    """Every item below a folder, parents first, less those that their parent generates."""
    if not folder and jenkins.administer:
        found = [Listed(item.name, item.description) for item in jenkins.bridge.all_items()]
    else:
        entries = jenkins.rest.list_items(folder)
        computed = {entry["name"] for entry in entries if is_computed(entry["class"] or "")}
        found = [
            Listed(entry["name"], entry["description"])
            for entry in entries
            if computed.isdisjoint(paths.ancestors(entry["name"]))
        ]
    return sorted(found, key=lambda item: paths.key(item.path).split("/"))
