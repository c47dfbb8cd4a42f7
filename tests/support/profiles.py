"""ICC profiles built from published primaries, and the colours that they should give, worked out without ICC."""

import struct

import numpy as np

# The primaries in XYZ, adapted to D50 as ICC has them, one a column; then the gamma.
ADOBE_RGB = [[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322], [0.01947, 0.06087, 0.74457]], 2.2
DISPLAY_P3 = [[0.51512, 0.29198, 0.15710], [0.24120, 0.69225, 0.06657], [-0.00105, 0.04189, 0.78407]], 2.2
SRGB_PRIMARIES = [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
D50 = 0.9642, 1.0, 0.8249


def to_srgb(colours, space):
    primaries, gamma = space
    linear = (colours**gamma @ np.linalg.solve(SRGB_PRIMARIES, primaries).T).clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055).astype(np.float32)


def rgb_profile(space):
    primaries, gamma = space
    tags = {
        name + b"XYZ": _xyz(column) for name, column in zip((b"r", b"g", b"b"), np.transpose(primaries), strict=True)
    }
    return _profile(b"mntr", b"RGB ", b"XYZ ", tags | {name + b"TRC": _curve(gamma) for name in (b"r", b"g", b"b")})


def grey_profile(gamma):
    return _profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": _curve(gamma)})


def cmyk_profile():
    """A press on which only the black ink prints."""
    straight, corners = bytes(range(256)), bytes([255, 128, 128, 0, 128, 128] * 8)
    table = (
        b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + _fixed(np.eye(3).ravel()) + straight * 4 + corners + straight * 3
    )
    return _profile(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table, b"A2B1": table})


def _fixed(values):
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _xyz(values):
    return b"XYZ \0\0\0\0" + _fixed(values)


def _curve(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH2x", 1, round(gamma * 256))


def _profile(kind, space, connection, tags):
    tags = tags | {b"wtpt": _xyz(D50)}
    start, index, body = 132 + 12 * len(tags), b"", b""
    for name, content in tags.items():
        index += name + struct.pack(">II", start + len(body), len(content))
        body += content
    header = struct.pack(">I4xI4s4s4s12x4s28x", start + len(body), 0x02100000, kind, space, connection, b"acsp")
    return (header + _fixed(D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + index + body
