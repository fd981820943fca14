"""Quits at seeded random moments of start-up and flood. Usage: quit_storm.py SEED ROUNDS MARK"""

import os
import random
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

seed, rounds, mark = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
home = Path(os.environ["PADDOCK_HOME"])
flood = ["sh", "-c", f"echo work >new; setsid sleep {mark} & exec yes {mark}"]
permanent = re.compile(
    r"agents|recordings|tmp|stores|reserve|paddock\.db(-wal|-shm)?|stderr\.log|supervisor\.lock|config\.yaml")


def survivors() -> Iterator[tuple[str, bytes]]:
    for proc in Path("/proc").glob("[0-9]*"):
        try:
            line = (proc / "cmdline").read_bytes()
            if line.startswith(b"paddock\0run\0"):  # the client, or a sanitizer's clone of it
                continue
            ours = line.startswith(b"paddock\0__") or line.startswith(b"git\0")
            ours = ours and f"PADDOCK_HOME={home}\0".encode() in (proc / "environ").read_bytes()
            marked = f" {mark}".encode() in line.replace(b"\0", b" ") or f"{home}/".encode() in line
            if int(proc.name) != os.getpid() and (ours or marked):
                yield proc.name, line
        except OSError:
            pass


def query(sql: str) -> list[Any]:
    with closing(sqlite3.connect(f"file:{home}/paddock.db?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


def start(name: str) -> subprocess.Popen[str]:
    """Returns once the supervisor has admitted the agents, which is when a quit can first race them."""
    before = query("SELECT count(*) FROM agents")
    client = subprocess.Popen(["paddock", "run", "--detach", "--name", name, "--count", "2", "--", *flood],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while query("SELECT count(*) FROM agents") == before and client.poll() is None:
        time.sleep(0.001)
    return client


def quit_quietly(client: subprocess.Popen[str]) -> None:
    done = subprocess.run(["paddock", "quit"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done
    left = list(survivors())
    assert not left, left
    for line in client.communicate()[1].splitlines():
        assert line.endswith("did not start: interrupted (by quit)"), line
    assert not list((home / "tmp").iterdir()), list((home / "tmp").iterdir())
    assert all(permanent.fullmatch(path.name) for path in home.iterdir()), list(home.iterdir())
    assert (home / "stderr.log").read_text() == ""


subprocess.run(["paddock", "ls"], check=True, stdout=subprocess.DEVNULL)
client = start("first")
began = time.monotonic()
client.wait()
span = 1.5 * (time.monotonic() - began)
quit_quietly(client)

generator = random.Random(seed)
in_flood = 0
for number in range(rounds):
    client = start(f"round{number}")
    time.sleep(generator.random() * span)  # the moment of the quit, not a wait
    quit_quietly(client)
    # Whatever the machine's speed, this steers a third of the quits to when both agents flood.
    in_flood += client.returncode == 0
    span *= 0.9 if client.returncode == 0 else 1.05

assert query("SELECT DISTINCT state FROM runs") == [("interrupted",)], query("SELECT * FROM runs")
assert query("SELECT * FROM log WHERE level = 'error'") == []
assert query("PRAGMA integrity_check") == [("ok",)]
kills = dict(query("SELECT message, count(*) FROM log WHERE event = 'kill' GROUP BY 1"))
print(f"{in_flood} of {rounds} quits met a flood; {kills}")
assert rounds // 10 <= in_flood <= rounds - rounds // 10
assert kills["sent SIGKILL to all that was starting it"] >= rounds // 10
assert kills["sent SIGKILL to its sandbox"] >= rounds // 10
