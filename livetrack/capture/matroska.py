"""The little of Matroska (RFC 9559) that a recording needs.

OpenCV's writer has one fixed rate and size, holds frames back, and hides write errors, so a
recording is laid out here: one cluster a frame, each complete in itself.
"""

import struct
from collections.abc import Iterator

CLUSTER_ID = bytes.fromhex("1F43B675")
_VOID, _TIMESTAMP, _SIMPLE_BLOCK = "EC", "E7", "A3"
_SIZE_BYTES = 8
_SIZE_MARKER = 1 << 56
_KEY_FRAME_OF_TRACK_1 = bytes.fromhex("81000080")
CLUSTER_HEAD_BYTES = len(CLUSTER_ID) + _SIZE_BYTES


def _element(identifier: str, *content: bytes | int | str) -> bytes:
    body = b"".join(
        part.to_bytes(8)
        if isinstance(part, int)
        else part.encode()
        if isinstance(part, str)
        else part
        for part in content
    )
    return bytes.fromhex(identifier) + (_SIZE_MARKER | len(body)).to_bytes(_SIZE_BYTES) + body


def header(application: str, width_px: int, height_px: int, lossless: bool) -> bytes:
    ebml = _element(
        "1A45DFA3", _element("4282", "matroska"), _element("4287", 2), _element("4285", 2)
    )
    endless_segment = bytes.fromhex("1853806701FFFFFFFFFFFFFF")
    microseconds = _element("2AD7B1", 1000)
    info = _element(
        "1549A966", microseconds, _element("4D80", application), _element("5741", application)
    )
    codec = _element("86", "V_MJPEG")
    if lossless:
        bitmap_info = struct.pack("<IiiHH4s20x", 40, width_px, height_px, 1, 24, b"MPNG")
        codec = _element("86", "V_MS/VFW/FOURCC") + _element("63A2", bitmap_info)
    size = _element("E0", _element("B0", width_px), _element("BA", height_px))
    video_track_1 = _element(
        "AE", _element("D7", 1), _element("73C5", 1), _element("83", 1), codec, size
    )
    return ebml + endless_segment + info + _element("1654AE6B", video_track_1)


def cluster(time_s: float, note: bytes, picture: bytes) -> bytes:
    """Players skip the note, which lies in a Void element."""
    block = _element(_SIMPLE_BLOCK, _KEY_FRAME_OF_TRACK_1, picture) if picture else b""
    timestamp = _element(_TIMESTAMP, max(round(time_s * 1e6), 0))
    return _element(CLUSTER_ID.hex(), timestamp, _element(_VOID, note), block)


def size_of(field: bytes) -> int:
    return int.from_bytes(field[-_SIZE_BYTES:]) ^ _SIZE_MARKER


def split_cluster(body: bytes) -> tuple[bytes, bytes]:
    """The note and the picture in the body of a cluster that `cluster` wrote."""
    children = dict(_children(body))
    return children.get(_VOID, b""), children.get(_SIMPLE_BLOCK, b"")[len(_KEY_FRAME_OF_TRACK_1) :]


def _children(body: bytes) -> Iterator[tuple[str, bytes]]:
    position = 0
    while (start := position + 1 + _SIZE_BYTES) <= len(body):
        end = start + size_of(body[position:start])
        yield f"{body[position]:02X}", body[start:end]
        position = end
