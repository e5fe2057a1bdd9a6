"""Seeded damage to a file's bytes."""

SCRAPS = [
    b'"',
    b'""',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\r\n",
    b"\0",
    b"\xff",
    b"\xc3",
    b"\xef\xbb\xbf",
    b" ",
    b"-",
    b".",
    b"(",
    b"[",
    b"{",
    b">",
    b"#",
    b"9" * 25,
    b"\x1b[2J",
    "Ż".encode(),
]


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, kind = rng.randrange(len(data) + 1), rng.random()
        if kind < 0.4:
            data[at : at + rng.randint(0, 1)] = rng.choice(SCRAPS)
        elif kind < 0.7:
            data[at : at + 1] = bytes([rng.randrange(256)])
        elif kind < 0.82:
            del data[at : at + rng.randint(1, 30)]
        elif kind < 0.94:
            start = rng.randrange(len(data) + 1)
            data[at:at] = data[start : start + rng.randint(1, 60)]
        else:
            del data[at:]
    return bytes(data)
