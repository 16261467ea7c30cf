"""Settings that OpenCV takes from the environment. On Windows it reads that once, as it loads."""

import os
import sys

# With hardware transforms on, Media Foundation can take minutes to open a camera:
# https://github.com/opencv/opencv/issues/17687
_HARDWARE_TRANSFORMS = "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"
MSMF_OPENS_PROMPTLY = "cv2" not in sys.modules or _HARDWARE_TRANSFORMS in os.environ

os.environ.setdefault(_HARDWARE_TRANSFORMS, "0")
# FFmpeg prints its own complaints, stream addresses included. Ours name the cause.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if sys.platform == "win32":
    import ctypes

    # The FFmpeg plug-in uses the old C runtime, which has its own copy of the environment.
    ctypes.cdll.msvcrt._wputenv(f"OPENCV_FFMPEG_LOGLEVEL={os.environ['OPENCV_FFMPEG_LOGLEVEL']}")
