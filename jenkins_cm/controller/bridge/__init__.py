"""Calls to the Groovy in this folder, many in one request. See docs/contributing/bridge.md."""

from __future__ import annotations

import hmac
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from jenkins_cm.controller.bridge.answers import ANY_TARGET, KeptAnswers, key_of
from jenkins_cm.controller.bridge.console import Console
from jenkins_cm.controller.bridge.early import EarlyItems
from jenkins_cm.controller.protocol import Answer, Call, Garbled, parse_answers
from jenkins_cm.controller.reply import Blocked
from jenkins_cm.errors import OutcomeUnknown
from jenkins_cm.observing import Observations
from jenkins_cm.secrets import FOR_BRIDGE, is_digest, is_sealed

if TYPE_CHECKING:
    from jenkins_cm.controller.client import Client

PRESERVED = (
    "hudson.diagnosis.OldDataMonitor",
    "org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval",
)
"""Extensions that take note of what is merely loaded."""
REQUEST_CHARS = 600_000
"""Of calls in one payload. So many usually fit into one request."""
PAGE_ITEMS = 2_000
SPLIT_FROM = 400
"""So many items are read in two requests at once, as Jenkins answers each on one core."""
PAGE_CHARS = 8_000_000
MOST_USERS = 100
"""Each may cost 90 ms of bcrypt, and a request must end within its timeout."""
SLOW_TIMEOUT = 600.0
_OF_NAMES = frozenset({"hello", "read", "list", "items"})
"""The reads that hold no declared value, so that a run may store them."""
_LOADING_CODE = frozenset({"load_plugins", "run"})
_TIMED_VERBS = frozenset({"run", "job_dsl"})
_SLOW_VERBS = _TIMED_VERBS | {
    "secure",
    "install_plugin",
    "load_plugins",
    "update_center",
    "releases",
}


@dataclass(frozen=True, slots=True)
class Item:
    """A job or folder. `xml` is None in a listing, and if its digest was the known one."""

    name: str
    class_name: str
    folder: bool
    disabled: bool | None
    description: str | None
    digest: str | None
    xml: str | None = field(repr=False)


class Bridge:
    """Safe to share between threads. Needs Overall/Administer."""

    def __init__(
        self, client: Callable[[], Client], on_write: Callable[[], None], key: bytes | None = None
    ) -> None:
        self._client = client
        self._on_write = on_write
        self._key = key or os.urandom(32)
        self._console = Console(client)
        self._fetching = threading.RLock()
        self._kept = KeptAnswers()
        self._early: EarlyItems[Item | None] = EarlyItems()
        self.observations = Observations()
        """What the run has read: the digest of each `item`, and of the answer to each `call`."""

    def digest(self, plain: str | bytes, key: bytes | None = None) -> str:
        """What a secret with this value is read as, under the run's key or the caller's own."""
        data = plain.encode() if isinstance(plain, str) else plain
        return f"{{hmac:{hmac.digest(key or self._key, data, 'sha256').hex()}}}"

    def digest_as_stored(self, given: str | bytes) -> str:
        """Jenkins takes its own ciphertext for the secret in it, which only it can tell."""
        if isinstance(given, str) and is_sealed(given) and not is_digest(given):
            xml = f"<hudson.util.Secret>{given}</hudson.util.Secret>"
            self.expect(call := Call("round_trip", kind="object", xml=xml))
            if is_digest(opened := self.ask(call)["xml"].partition(">")[2].partition("<")[0]):
                return str(opened)
        return self.digest(given)

    def seal(self, read: Call) -> str:
        """The answer of a read as this controller's ciphertext, with its secrets: a backup."""
        return str(self.call("seal", read={"verb": read.verb, **read.arguments}))

    def unseal(self, sealed: str) -> Any:
        """That answer, in which each secret is still ciphertext."""
        return self.call("unseal", sealed=sealed)

    def call(self, verb: str, /, **arguments: Any) -> Any:
        """One verb's answer, or its `BridgeError`."""
        return self.ask(Call(verb, **arguments))

    def ask(self, call: Call) -> Any:
        return self.batch([call])[0].value()

    def expect(self, *calls: Call) -> None:
        """Announce reads. They travel with the next reading request, whoever makes it.

        An equal call is then answered without a request, until its target is written to.
        """
        with self._fetching:
            self._kept.expect(calls)

    def forget(self, target: str | None = None) -> None:
        """Drop the answers that a write to this target may have changed; by default all."""
        self._early.void(target)
        with self._fetching:  # An answer that is on its way may be older than the write.
            if target is None:
                self._kept = KeptAnswers()
            else:
                self._kept.void(target)

    def batch(self, calls: Sequence[Call]) -> list[Answer]:
        """Make the calls in order, in as few requests as their size allows."""
        if writes := [call for call in calls if not call.reads]:
            try:
                return self._send_all(calls)
            finally:
                for call in writes:
                    self.forget(None if call.verb in _LOADING_CODE else call.target or ANY_TARGET)
                if any(call.target is None or call.verb == "set" for call in writes):
                    self._on_write()
        # One thread fetches what was announced, and the others then find their answers there.
        with self._fetching:
            found = [self._kept.get(call) for call in calls]
            if None in found and self._kept.expected:
                return self._with_expected(calls, found)
        return self._completed(calls, found)

    def _with_expected(self, calls: Sequence[Call], found: list[Answer | None]) -> list[Answer]:
        expected, self._kept.expected = self._kept.expected, {}
        missing = (call for call, answer in zip(calls, found, strict=True) if answer is None)
        wanted = {key_of(call): call for call in missing} | expected
        # A firewall may object to one call, which must not take the others with it.
        with suppress(Blocked):
            answers = dict(zip(wanted, self._send_all(list(wanted.values())), strict=True))
            for key, call in expected.items():
                self._kept.keep(call, answers[key])
            found = [self._kept.get(call) or answers.get(key_of(call)) for call in calls]
        return self._completed(calls, found)

    def _completed(self, calls: Sequence[Call], found: list[Answer | None]) -> list[Answer]:
        missing = [call for call, answer in zip(calls, found, strict=True) if answer is None]
        fresh = iter(self._send_all(missing))
        return [answer or next(fresh) for answer in found]

    def items(
        self,
        names: Iterable[str],
        *,
        known: Mapping[str, str] | None = None,
        key: bytes | None = None,
    ) -> Iterator[tuple[str, Item | None]]:
        """Each name with its item, or None if absent. Fetched a page at a time, as consumed."""
        for name, item in self._items(names, known, key):
            if key:
                self.observations.complete = False
            else:
                self._note(name, item)
            yield name, item

    def _note(self, name: str, item: Item | None) -> None:
        self.observations.add("item", name, (item and item.digest) or "")

    def _items(
        self, names: Iterable[str], known: Mapping[str, str] | None, key: bytes | None = None
    ) -> Iterator[tuple[str, Item | None]]:
        waiting = list(names)
        while waiting:
            page = waiting[:PAGE_ITEMS]
            digests = {name: known[name] for name in page if name in known} if known else None
            entries, _ = self._page(names=page, known=digests, key=key.hex() if key else None)
            if not 0 < len(entries) <= len(page):
                raise Garbled("the bridge's page of items does not fit the request; run again")
            yield from zip(page, entries, strict=False)
            del waiting[: len(entries)]

    def read_early(self, known: Mapping[str, str], allowed: Callable[[], bool]) -> None:
        """Start to read these items, for `take_early`. A digest of "" stands for none."""

        def read(names: list[str]) -> dict[str, Item | None]:
            return dict(self._items(names, known) if allowed() else ())

        size = len(known) if len(known) < SPLIT_FROM else min(len(known) + 1, PAGE_ITEMS) // 2
        self._early.start(list(known), size, read)

    def take_early(self, names: Iterable[str], known: Mapping[str, str]) -> dict[str, Item]:
        """Those that were read early, and are as `items` would now give them."""
        found = {}
        for name, item in self._early.take(names).items():
            if item and (item.xml is not None or item.digest == known.get(name)):
                found[name] = item
                self._note(name, item)
        return found

    def answers_as_before(self, items: Mapping[str, str], calls: Mapping[str, str]) -> bool:
        """Whether the controller says what it said in an earlier run's `observations`.

        These items have been given to `read_early`.
        """
        for name, digest in items.items():
            found = self._early.peek(name)
            if not found or (found[0].digest if found[0] else "") != digest:
                return False
        answers = self.observations.answers
        new = (json.loads(call) for call in calls if ("call", call) not in answers)
        self.batch([Call(arguments.pop("verb"), **arguments) for arguments in new])
        return all(answers.get(("call", call)) == digest for call, digest in calls.items())

    def all_items(self) -> Iterator[Item]:
        """Every item that is not generated by its parent, sorted by path, without its XML."""
        after, more = None, True
        while more:
            entries, more = self._page(after=after, limit=PAGE_ITEMS)
            items = [item for item in entries if item]
            if more and (not items or items[-1].name == after):
                raise Garbled("the bridge's listing of items does not advance; run again")
            yield from items
            after = items[-1].name if items else None

    def _page(self, **selection: Any) -> tuple[list[Item | None], bool]:
        page = self.call("items", max_chars=PAGE_CHARS, **selection)
        optional = ("disabled", "description", "digest", "xml")
        try:
            return [
                None
                if entry is None
                else Item(entry["name"], entry["class"], entry["folder"], *map(entry.get, optional))
                for entry in page["items"]
            ], page["more"]
        except (KeyError, TypeError):
            raise Garbled("the bridge's page of items is malformed; run again") from None

    def _send_all(self, calls: Sequence[Call]) -> list[Answer]:
        answers: list[Answer] = []
        while len(answers) < len(calls):
            answers += self._send(self._group(calls[len(answers) :]))
        for call, answer in zip(calls, answers, strict=True):
            if call.verb not in _OF_NAMES:
                self.observations.complete = False
            # Items that are asked for by name are noted one by one.
            elif self.observations.complete and "names" not in call.arguments:
                said = json.dumps([answer.ok, answer.error], sort_keys=True).encode()
                self.observations.add(
                    "call", call.json, hmac.digest(self._key, said, "sha256").hex()
                )
        return answers

    def _group(self, calls: Sequence[Call]) -> Sequence[Call]:
        size = users = 0
        for count, call in enumerate(calls):
            size += len(call.json)
            users += call.verb in ("user", "set_user")
            if count and (size > REQUEST_CHARS or users > MOST_USERS):
                return calls[:count]
        return calls

    def _send(self, calls: Sequence[Call]) -> list[Answer]:
        payload = (
            f'{{"key":"{self._key.hex()}","preserve":{json.dumps(PRESERVED)},'
            f'"secrets":{json.dumps(FOR_BRIDGE)},'
            f'"calls":[{",".join(call.json for call in calls)}]}}'
        )
        try:
            return parse_answers(self._post(calls, payload), len(calls))
        except Garbled as error:
            if not all(call.reads for call in calls):
                raise OutcomeUnknown(f"a write may or may not have been done: {error}") from None
        return parse_answers(self._post(calls, payload), len(calls))

    def _post(self, calls: Sequence[Call], payload: str) -> str:
        return self._console.send(
            payload,
            reads=all(call.reads for call in calls),
            alone=any(call.verb == "secure" for call in calls),
            timeout=self._client().timeout + sum(map(_extra_time, calls)),
        )


def _extra_time(call: Call) -> float:
    if call.verb not in _SLOW_VERBS:
        return 0.0
    own = call.arguments.get("timeout") if call.verb in _TIMED_VERBS else None
    return float(own or SLOW_TIMEOUT)
