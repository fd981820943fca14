"""The four floods that the benchmarks print on a 120x40 terminal. They are the same on every run.

Lines end in LF, as a program writes them; a pty adds the CR.
"""

import random
from collections.abc import Callable
from pathlib import Path

COLS = 120
ROWS = 40
SIZE = 32 * 1024 * 1024

# Latin, Greek, Cyrillic, box drawing, ideographs, kana, Hangul, emoji.
SCRIPTS = [
    (0xE0, 0xF6),
    (0x3B1, 0x3C9),
    (0x430, 0x44F),
    (0x2500, 0x257F),
    (0x4E00, 0x5DFF),
    (0x3041, 0x3096),
    (0xAC00, 0xAFFF),
    (0x1F600, 0x1F64F),
]

Piece = Callable[[], str]


def _words(rng: random.Random, count: int, first: int, last: int, longest: int) -> list[str]:
    return [
        "".join(chr(rng.randint(first, last)) for _ in range(rng.randint(1, longest)))
        for _ in range(count)
    ]


def _english(rng: random.Random) -> list[str]:
    return _words(rng, 4000, ord("a"), ord("z"), 10)


def _lines(rng: random.Random, words: list[str], ending: str = "\n") -> Piece:
    """Lines average 80 columns, and about one in seven wraps."""
    return lambda: " ".join(rng.choices(words, k=rng.randint(3, 21))) + ending


def _plain(rng: random.Random) -> Piece:
    return _lines(rng, _english(rng))


def _colour(rng: random.Random) -> Piece:
    words = [f"\033[38;5;{rng.randrange(256)}m{word}" for word in _english(rng)]
    return _lines(rng, words, "\033[0m\n")


def _utf8(rng: random.Random) -> Piece:
    words = _english(rng)
    for first, last in SCRIPTS:
        words += _words(rng, 500, first, last, 6)
    words += [word + "\u0301" for word in words[:80]]
    return _lines(rng, words)


def _repaint(rng: random.Random) -> Piece:
    """Whole screens, with new RGB colours for text and background every four cells."""

    def rgb() -> str:
        return ";".join(str(channel) for channel in rng.randbytes(3))

    spans = [f"\033[38;2;{rgb()};48;2;{rgb()}m{word:4.4}" for word in _english(rng)]

    def screen() -> str:
        rows = (f"\033[{y + 1};1H" + "".join(rng.choices(spans, k=COLS // 4)) for y in range(ROWS))
        return "".join(rows) + "\033[0m"

    return screen


GENERATORS = {"plain": _plain, "colour": _colour, "utf8": _utf8, "repaint": _repaint}
NAMES = tuple(GENERATORS)


def write(name: str, path: Path, size: int = SIZE) -> Path:
    """Writes whole lines or screens of the workload NAME until there are SIZE bytes."""
    piece = GENERATORS[name](random.Random(name))
    with path.open("wb") as file:
        while size > 0:
            size -= file.write(piece().encode())
    return path
