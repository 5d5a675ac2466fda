"""Load test of the study's server: scripted raters on loopback, all at once.

    python benchmarks/study.py [--raters 100]

Each rater keeps one connection and answers every trial, under two loads. With "no pause" a rater
votes again the moment that a vote is acknowledged, so all of them always have a request waiting.
"Watching" fetches each one-second clip and waits for its length. The clients share the machine with
the server. The target is a 95th percentile under 100 ms, with no vote lost.
"""

import argparse
import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np

import veilmeter
from veilmeter.api.demo import demo_clip


async def rate(link, latencies, with_clips, start):
    """One rater's whole study. Returns the number of votes acknowledged."""
    reader, writer = await asyncio.open_connection(link.hostname, link.port)

    async def request(name, route, body=None):
        content = json.dumps(body).encode() if body else b""
        head = f"{'POST' if body else 'GET'} {link.path}{route} HTTP/1.1\r\nHost: {link.netloc}\r\n"
        began = time.perf_counter()
        writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        reply = await reader.readuntil(b"\r\n\r\n")
        assert reply.startswith(b"HTTP/1.1 200"), reply
        length = int(reply.partition(b"content-length: ")[2].split()[0])
        content = await reader.readexactly(length)
        latencies[name].append(time.perf_counter() - began)
        return content

    await start.wait()
    state = json.loads(await request("join", "join", {"consent": True, "skill": "unskilled"}))
    votes = 0
    while state["kind"] != "finished":
        if with_clips:
            await request("clip", f"media/{state['token']}/{state['done']}/0")
            await asyncio.sleep(1)
        answer = {"token": state["token"], "trial": state["done"], "privacy": [3] * state["count"]}
        votes += state["count"]
        state = json.loads(await request("vote", "answer", answer))
    writer.close()
    return votes


async def crowd(link, raters, with_clips):
    latencies, start = defaultdict(list), asyncio.Barrier(raters)
    votes = await asyncio.gather(*(rate(link, latencies, with_clips, start) for _ in range(raters)))
    return sum(votes), latencies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=100)
    raters = parser.parse_args().raters
    with TemporaryDirectory() as folder:
        clips, boxes = zip(*(demo_clip() for _ in range(6)), strict=True)
        veilmeter.study.create(clips, folder, boxes, recognition=False)
        command = [sys.executable, "-m", "veilmeter", "study", "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = urlsplit(server.stdout.readline().strip())
                acknowledged, _ = asyncio.run(crowd(link, 1, True))  # warms the server up
                for name, with_clips in ("no pause", False), ("watching", True):
                    votes, latencies = asyncio.run(crowd(link, raters, with_clips))
                    acknowledged += votes
                    for route, seconds in latencies.items():
                        median, high = 1000 * np.percentile(seconds, [50, 95])
                        print(
                            f"{name}, {route}: {len(seconds)} requests, median {median:.0f} ms, "
                            f"95th percentile {high:.0f} ms"
                        )
            finally:
                server.send_signal(signal.SIGINT)
        with closing(sqlite3.connect(Path(folder, "votes.sqlite"))) as database:
            (stored,) = database.execute("SELECT count(*) FROM votes").fetchone()
    print(f"{acknowledged} votes acknowledged, {stored} stored")
    sys.exit(stored != acknowledged)


if __name__ == "__main__":
    main()
