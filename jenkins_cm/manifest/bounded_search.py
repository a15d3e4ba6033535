"""A user's regular expression, held to the budget of a value.

No thread can interrupt `re`, so it runs in a process of its own, which a timer ends.
"""

from __future__ import annotations

import atexit
import json
import re
import subprocess
import sys
import threading
from functools import cache

from jenkins_cm.manifest.budget import MAX_SECONDS, OUT_OF_TIME, PastLimit, budget

_SEARCHER = """
import json, re, signal, sys, time
for line in sys.stdin:
    pattern, text, seconds = json.loads(line)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    began = time.process_time()
    found = re.search(pattern, text) is not None
    print(json.dumps([found, time.process_time() - began]), flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
"""
_lock = threading.Lock()


def search(pattern: str, text: str) -> bool:
    re.compile(pattern)  # Raises for one that is wrong.
    with _lock:
        if _searcher().poll() is not None:
            _end()
        child = _searcher()
        assert child.stdin and child.stdout
        child.stdin.write(json.dumps([pattern, text, MAX_SECONDS]) + "\n")
        child.stdin.flush()
        if not (answer := child.stdout.readline()):
            _end()
    found, seconds = json.loads(answer) if answer else (False, 2 * MAX_SECONDS)
    if budget.charge(seconds) or not answer:
        raise PastLimit(OUT_OF_TIME)
    return bool(found)


@cache
def _searcher() -> subprocess.Popen[str]:
    argv, pipe = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _SEARCHER], subprocess.PIPE
    # In a session of its own, Ctrl-C does not reach it. It ends when its input does.
    return subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, start_new_session=True)


@atexit.register
def _end() -> None:
    if _searcher.cache_info().currsize:
        with _searcher() as child:
            child.kill()
        _searcher.cache_clear()
