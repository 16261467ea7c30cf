"""The little of Matroska (RFC 9559) that a recording needs.

OpenCV's writer has one fixed rate and size, holds frames back, and hides write errors, so a
recording is laid out here: one cluster a frame, each complete in itself.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

CLUSTER_ID = bytes.fromhex("1F43B675")
CUES_ID = bytes.fromhex("1C53BB6B")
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


@dataclass
class Layout:
    """What a header states. It keeps its size, so it can be rewritten as the recording grows."""

    application: str
    width_px: int
    height_px: int
    lossless: bool
    lossless_codec: bytes = b"MPNG"  # Or MJPG, for a camera's own pictures.
    duration_s: float = 0.0
    frame_s: float = 1 / 30
    # From the start of the file. The index and the end are known only once it is closed.
    cues_at: int | None = None
    end_at: int | None = None


_EBML = _element("1A45DFA3", _element("4282", "matroska"), _element("4287", 2), _element("4285", 2))
_SEGMENT_ID = bytes.fromhex("18538067")
# Matroska counts positions from here.
_SEGMENT_BODY_AT = len(_EBML) + len(_SEGMENT_ID) + _SIZE_BYTES


def header(layout: Layout) -> bytes:
    """Everything before the first cluster."""
    size = _SIZE_MARKER - 1 if layout.end_at is None else layout.end_at - _SEGMENT_BODY_AT
    segment = _SEGMENT_ID + (_SIZE_MARKER | size).to_bytes(_SIZE_BYTES)
    info = _element(
        "1549A966",
        _element("2AD7B1", 1000),  # Times are in microseconds.
        _element("4D80", layout.application),
        _element("5741", layout.application),
        _element("4489", struct.pack(">d", max(layout.duration_s, layout.frame_s) * 1e6)),
    )
    return _EBML + segment + info + _tracks(layout) + _seek_head(layout.cues_at)


def _tracks(layout: Layout) -> bytes:
    width_px, height_px = layout.width_px, layout.height_px
    codec = _element("86", "V_MJPEG")
    if layout.lossless:
        bitmap_info = struct.pack(
            "<IiiHH4s20x", 40, width_px, height_px, 1, 24, layout.lossless_codec
        )
        codec = _element("86", "V_MS/VFW/FOURCC") + _element("63A2", bitmap_info)
    size = _element("E0", _element("B0", width_px), _element("BA", height_px))
    default_duration = _element("23E383", round(layout.frame_s * 1e9))
    video_track_1 = _element("D7", 1) + _element("73C5", 1) + _element("83", 1)
    return _element("1654AE6B", _element("AE", video_track_1, default_duration, codec, size))


def _seek_head(cues_at: int | None) -> bytes:
    """Says where the index is. Until there is one, a Void element keeps the room."""
    position = _element("53AC", cues_at - _SEGMENT_BODY_AT if cues_at else 0)
    head = _element("114D9B74", _element("4DBB", _element("53AB", CUES_ID), position))
    return head if cues_at else _element(_VOID, bytes(len(head) - 1 - _SIZE_BYTES))


def cues(points: Iterable[tuple[float, int]]) -> bytes:
    """The index by which players seek, from the times and file positions of some clusters."""
    entries = (
        _element(
            "BB",
            _element("B3", round(time_s * 1e6)),
            _element("B7", _element("F7", 1), _element("F1", at - _SEGMENT_BODY_AT)),
        )
        for time_s, at in points
    )
    return _element(CUES_ID.hex(), *entries)


def cluster(time_s: float, note: bytes, picture: bytes) -> bytes:
    """Players skip the note, which lies in a Void element."""
    block = _element(_SIMPLE_BLOCK, _KEY_FRAME_OF_TRACK_1, picture) if picture else b""
    timestamp = _element(_TIMESTAMP, max(round(time_s * 1e6), 0))
    return _element(CLUSTER_ID.hex(), timestamp, _element(_VOID, note), block)


def size_of(field: bytes) -> int:
    """The size that ends the head of an element."""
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
