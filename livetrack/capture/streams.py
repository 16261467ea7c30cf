"""Opening an address, which may be a live stream or a video that ends."""

import http.client
import urllib.request
from urllib.parse import unquote, urlsplit

import cv2

from livetrack.capture import decoding
from livetrack.capture.live import Feed, LiveSource
from livetrack.capture.source import Source, redact
from livetrack.capture.video import Video
from livetrack.config import CaptureConfig
from livetrack.errors import SourceError

_OPEN_TIMEOUT_S = 5.0
# HLS is silent between segments, which last up to ten seconds or so, and a download may hiccup.
_DOWNLOAD_TIMEOUT_S = 20.0
_HEADERS_TIMEOUT_S = 2.0
_PLAYLIST_STARTS = (b"#EXTM3U", b"<?xml", b"<MPD")


def open_address(address: str, config: CaptureConfig) -> Source:
    """A `Video` if the address states a length, in frames or in bytes; else a `LiveSource`."""
    name = redact(address)
    if not decoding.has_ffmpeg():
        raise SourceError(f"cannot open {name}: {decoding.NO_FFMPEG}")
    is_http = address.lower().startswith("http")
    live_timeout_s = 1.5 * config.stall_s
    # FFmpeg's own time-outs are 30 s, and can be changed only through the constructor.
    capture = _connect(address, _DOWNLOAD_TIMEOUT_S if is_http else live_timeout_s)
    if not capture.isOpened():
        raise SourceError(f"cannot open {name}; check the address, the password and the network")
    if decoding.stated_frames(capture) or (is_http and _is_download(address)):
        return Video(name, capture, config)
    # RTP stamps its JPEG pictures; HTTP does not.
    is_stamped = address.lower().startswith("rtsp") or not decoding.invents_stamps(capture)
    is_bursty = is_http and is_stamped

    def reconnect() -> decoding.Capture:
        again = _connect(address, _DOWNLOAD_TIMEOUT_S if is_bursty else live_timeout_s)
        if again.isOpened() and decoding.stated_frames(again):
            again.release()
            raise EOFError  # The broadcast is over, and what is left is its recording.
        return _undecoded(again)

    feed = Feed(name, _undecoded(capture), reconnect, is_stamped=is_stamped, is_bursty=is_bursty)
    return LiveSource(feed, config)


def _connect(address: str, read_timeout_s: float) -> cv2.VideoCapture:
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * _OPEN_TIMEOUT_S)]
    options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * read_timeout_s)]
    # Each further decoder thread would delay the picture by a frame.
    options += [cv2.CAP_PROP_N_THREADS, 1]
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, options)


def _undecoded(capture: cv2.VideoCapture) -> cv2.VideoCapture:
    """Makes a run of bare JPEG pictures come as they are, unless their pixels need stretching."""
    is_square = capture.get(cv2.CAP_PROP_SAR_NUM) in (0, capture.get(cv2.CAP_PROP_SAR_DEN))
    if is_square and decoding.invents_stamps(capture):
        capture.set(cv2.CAP_PROP_FORMAT, -1)
    return capture


def _is_download(address: str) -> bool:
    """Whether the server states a size in bytes, which OpenCV does not pass on."""
    try:
        parts = urlsplit(address)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            passwords.add_password(
                None, bare, unquote(parts.username), unquote(parts.password or "")
            )
        opener = urllib.request.build_opener(
            urllib.request.HTTPBasicAuthHandler(passwords),
            urllib.request.HTTPDigestAuthHandler(passwords),
        )
        with opener.open(bare, timeout=_HEADERS_TIMEOUT_S) as response:
            is_pushed = response.headers.get_content_maintype() == "multipart"
            if is_pushed or not response.length:
                return False
            return not response.read(16).lstrip(b"\xef\xbb\xbf").startswith(_PLAYLIST_STARTS)
    except (OSError, ValueError, http.client.HTTPException):
        return False  # Many cameras serve one viewer only.
