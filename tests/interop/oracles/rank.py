"""Draws a sample as docs/sources.md describes it, with nothing but the standard library.

Usage: rank.py SIZE SEED < NORMALISED_URLS
"""

import hashlib
import struct
import sys

MASK = 0xFFFFFFFF
COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def chacha20_first_block(key: bytes) -> bytes:
    """Block 0 of the key stream for a nonce of zeros."""
    start = struct.unpack("<16I", b"expand 32-byte k" + key + bytes(16))
    x = list(start)
    for a, b, c, d in (COLUMNS + DIAGONALS) * 10:
        for total, addend, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x[total] = (x[total] + x[addend]) & MASK
            word = x[mixed] ^ x[total]
            x[mixed] = (word << bits | word >> (32 - bits)) & MASK
    return struct.pack("<16I", *((end + begin) & MASK for end, begin in zip(x, start, strict=True)))


def rank(seed: int, url: str) -> int:
    key = hashlib.sha256(seed.to_bytes(8, "little") + url.encode()).digest()
    return int.from_bytes(chacha20_first_block(key)[:8], "little")


def draw(urls: list[str], size: int, seed: int) -> list[str]:
    return sorted(sorted(urls, key=lambda url: (rank(seed, url), url))[:size])


if __name__ == "__main__":
    print(*draw(sys.stdin.read().split(), int(sys.argv[1]), int(sys.argv[2])), sep="\n")
