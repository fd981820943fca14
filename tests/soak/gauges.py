"""What is measured whenever the session is at rest, and how much each measure may grow."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from session import RECORDINGS_BYTES, Session

KIB = 1024
UNDO_RECORDS_MAX = 100
LOG_ENTRIES_MAX = 50000
PAGE_CACHE_KIB = 2000


def memory_kib(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"^(?:RssAnon|VmSwap):\s*(\d+)", status, re.MULTILINE)))


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def disk_kib(path: Path) -> int:
    try:
        children = list(path.iterdir()) if path.is_dir() else []
        return path.lstat().st_blocks // 2 + sum(map(disk_kib, children))
    except (FileNotFoundError, PermissionError):  # an overlay's work directory is closed to all
        return 0


@dataclass
class Gauge:
    name: str
    read: Callable[[], int]
    growth: int | None = None   # from the second quarter of the samples to the last
    ceiling: int | None = None  # for what fills up to a stated limit
    samples: list[int] = field(default_factory=list)

    def judge(self) -> tuple[str, bool]:
        """Caches warm up in the first quarter. A heap swings between levels, but a leak lifts them all."""
        quarter = len(self.samples) // 4
        before, after = self.samples[quarter:2 * quarter], self.samples[-quarter:]
        early, late = min(((min(before), min(after)), (max(before), max(after))),
                          key=lambda pair: pair[1] - pair[0])
        flat = self.growth is None or late - early <= self.growth
        flat &= self.ceiling is None or max(self.samples) <= self.ceiling
        bound = f"+{self.growth}" if self.ceiling is None else str(self.ceiling)
        return f"{self.name:<28}{early:>8}{late:>8}{max(self.samples):>8}{bound:>9}", flat


HEADING = f"{'':<28}{'early':>8}{'late':>8}{'most':>8}{'allowed':>9}"


def gauges_of(session: Session, worker_pid: int) -> list[Gauge]:
    state = session.state

    def count(sql: str) -> int:
        return int(session.query(sql)[0][0])

    def supervisor_kib() -> int:
        """Less SQLite's page cache, which fills as the log does."""
        pages_kib = count("SELECT sum(pgsize) FROM dbstat") // KIB
        return memory_kib(session.supervisor_pid) - min(pages_kib, PAGE_CACHE_KIB)

    def other_files_kib() -> int:
        return sum(disk_kib(path) for path in state.iterdir()
                   if not path.name.startswith(("paddock.db", "recordings", "apply")))

    def catalog_kib() -> int:
        log_bytes = count("SELECT sum(pgsize) FROM dbstat WHERE name = 'log'")
        return (count("SELECT * FROM pragma_page_count") * count("PRAGMA page_size") - log_bytes) // KIB

    return [
        Gauge("supervisor memory, KiB", supervisor_kib, growth=128),
        Gauge("console memory, KiB", lambda: memory_kib(session.console_pid), growth=1024),
        Gauge("oldest worker memory, KiB", lambda: memory_kib(worker_pid), growth=256),
        Gauge("supervisor descriptors", lambda: descriptors(session.supervisor_pid), growth=0),
        Gauge("console descriptors", lambda: descriptors(session.console_pid), growth=0),
        Gauge("oldest worker descriptors", lambda: descriptors(worker_pid), growth=0),
        # It swings with how many discarded agents still have recordings.
        Gauge("database less log, KiB", catalog_kib, growth=64),
        Gauge("log entries", lambda: count("SELECT count(*) FROM log"), ceiling=LOG_ENTRIES_MAX),
        Gauge("write-ahead log, KiB", lambda: disk_kib(state / "paddock.db-wal"), ceiling=2048),
        # Retention runs when an agent starts or on gc, and the residents have printed since.
        Gauge("recordings, KiB", lambda: disk_kib(state / "recordings"), ceiling=RECORDINGS_BYTES // KIB + 256),
        Gauge("undo records", lambda: len(list(state.glob("apply/undo/*"))), ceiling=UNDO_RECORDS_MAX),
        Gauge("all other state, KiB", other_files_kib, growth=64),
    ]
