"""Seeing damage in a video's container.

OpenCV skips damage and stops at a cut without a word, just as it passes the pauses of a healthy
file and stops at its end. The container's own sizes tell them apart.
"""

import mmap
from enum import Enum, auto
from pathlib import Path

_MATROSKA = bytes.fromhex("1A45DFA3")
_SEGMENT, _CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1F43B675")
_TS_PACKET_BYTES, _TS_SYNC = 188, b"G"


class Damage(Enum):
    """What is wrong with a container."""

    INSIDE = auto()
    CUT_SHORT = auto()


def damage_in(path: Path) -> Damage | None:
    """The first damage in a Matroska, MP4, AVI, FLV or MPEG-TS file. Others pass as whole."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == _MATROSKA:
            return _in_matroska(data)
        if data[4:8] == b"ftyp":
            return _in_mp4(data)
        if data[:4] == b"RIFF":
            return _in_avi(data)
        if data[:3] == b"FLV":  # Each tag is followed by its size, and states that size itself.
            size = int.from_bytes(data[-4:])
            is_whole = int.from_bytes(data[-size - 3 : -size]) + 11 == size
            return None if is_whole else Damage.CUT_SHORT
        if data[: 3 * _TS_PACKET_BYTES : _TS_PACKET_BYTES] == 3 * _TS_SYNC:
            return Damage.INSIDE if data[::_TS_PACKET_BYTES].strip(_TS_SYNC) else None
    return None


def _in_avi(data: mmap.mmap) -> Damage | None:
    position, end = 0, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        return Damage.CUT_SHORT
    while position < end:
        name, size = data[position : position + 4], data[position + 4 : position + 8]
        if not name.strip().isalnum():
            return Damage.INSIDE
        body = 4 if name in (b"RIFF", b"LIST") else int.from_bytes(size, "little")
        position += 8 + body + body % 2
    return None


def _in_mp4(data: mmap.mmap) -> Damage | None:
    position = 0
    # Cameras append notes of their own, which need not be boxes.
    while data[position + 4 : position + 8].isalnum():
        size = int.from_bytes(data[position : position + 4])
        size = int.from_bytes(data[position + 8 : position + 16]) if size == 1 else size
        if size < 8:
            break
        if position + size > len(data):
            return Damage.CUT_SHORT if data[position + 4 : position + 8] == b"mdat" else None
        position += size
    return None


def _in_matroska(data: mmap.mmap) -> Damage | None:
    position, end = 0, len(data)
    while position < end:
        # An element is an ID and a size. The leading zeros of each say how long it is.
        size_at = position + 9 - data[position].bit_length()
        size_bytes = 9 - int.from_bytes(data[size_at : size_at + 1]).bit_length()
        if size_at - position > 4 or size_bytes > 8:
            return Damage.INSIDE
        unknown = 2 ** (7 * size_bytes) - 1
        size = int.from_bytes(data[size_at : size_at + size_bytes]) & unknown
        identifier, body_at = data[position:size_at], size_at + size_bytes
        is_parent = identifier in (_SEGMENT, _CLUSTER)
        if size != unknown and body_at + size > end:
            return Damage.CUT_SHORT if is_parent else Damage.INSIDE
        if size != unknown and identifier == _SEGMENT:
            end = body_at + size  # Dashcams pad their files.
        position = body_at + (0 if is_parent else size)
    return None
