"""A loopback relay, in a process of its own, that delays each request and counts them."""

import asyncio
import contextlib
import multiprocessing
import re
from urllib.parse import urlsplit

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


class Relay:
    """`urls` are so many addresses of the one controller. A write is a POST outside the console."""

    def __init__(self, url, delay, addresses=1):
        self._counts = multiprocessing.Array("q", 3, lock=False)
        ours, theirs = multiprocessing.Pipe()
        target = urlsplit(url)
        arguments = (target.hostname, target.port, delay, addresses, self._counts, theirs)
        self._process = multiprocessing.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        self.urls = [f"http://127.0.0.1:{port}{target.path}" for port in ours.recv()]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.terminate()

    def take_counts(self):
        """Requests and writes since the last call."""
        counts, self._counts[:2] = tuple(self._counts[:2]), (0, 0)
        return counts

    def take_bytes(self):
        """Of the answers since the last call."""
        count, self._counts[2] = self._counts[2], 0
        return count


def _serve(host, port, delay, addresses, counts, pipe):
    async def answers(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while piece := await reader.read(1 << 18):
                counts[2] += len(piece)
                writer.write(piece)
                await writer.drain()

    async def connection(reader, writer):
        from_server, to_server = await asyncio.open_connection(host, port)
        back = asyncio.create_task(answers(from_server, writer))
        with contextlib.suppress(OSError, EOFError), contextlib.closing(to_server):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = _LENGTH.search(head)
                body = await reader.readexactly(int(length[1])) if length else b""
                line = head.partition(b"\r\n")[0]
                counts[0] += 1
                counts[1] += line.startswith(b"POST") and b"/scriptText" not in line
                await asyncio.sleep(delay)
                to_server.write(head + body)
        back.cancel()

    async def main():
        servers = [await asyncio.start_server(connection, "127.0.0.1", 0) for _ in range(addresses)]
        pipe.send([server.sockets[0].getsockname()[1] for server in servers])
        await asyncio.Event().wait()

    asyncio.run(main())
