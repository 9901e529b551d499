"""Packs sensor readings. The study tunes settings.json to make them small.

`python codec.py` prints the size. `python codec.py check` fails unless they unpack to what went in.
"""

import json
import lzma
import math
import random
import struct
import sys
from pathlib import Path

SETTINGS = json.loads(Path(__file__).with_name("settings.json").read_text())
WIDTH = 8


def readings() -> bytes:
    """Synthetic: a clock, a temperature and a pressure."""
    noise = random.Random(1)
    return b"".join(
        struct.pack("<IHH", 60 * i, int(2000 + 500 * math.sin(i / 90) + 4 * noise.random()), 9000 + i // 7)
        for i in range(4000)
    )


def filters() -> list[dict[str, int]]:
    delta = [{"id": lzma.FILTER_DELTA, "dist": SETTINGS["delta"]}] if SETTINGS["delta"] else []
    tuning = {name: SETTINGS[name] for name in ("lc", "lp", "pb", "preset", "nice_len")}
    return [*delta, {"id": lzma.FILTER_LZMA2, "dict_size": 1 << 16, **tuning}]


def pack(data: bytes) -> bytes:
    data = bytes(byte >> SETTINGS["drop_bits"] << SETTINGS["drop_bits"] for byte in data)
    if SETTINGS["columns"]:
        data = b"".join(data[column::WIDTH] for column in range(WIDTH))
    return lzma.compress(data, lzma.FORMAT_RAW, filters=filters())


def unpack(packed: bytes) -> bytes:
    data = lzma.decompress(packed, lzma.FORMAT_RAW, filters=filters())
    rows = len(data) // WIDTH
    return b"".join(data[row::rows] for row in range(rows)) if SETTINGS["columns"] else data


if __name__ == "__main__":
    original = readings()
    packed = pack(original)
    if sys.argv[1:] == ["check"]:
        sys.exit(None if unpack(packed) == original else "the readings came back changed")
    print(f"METRIC size={len(packed)}")
    print(f"METRIC ratio={len(original) / len(packed):.2f}")
