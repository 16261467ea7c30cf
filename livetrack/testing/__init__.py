"""A scripted camera and a scripted driver, for testing programs that use livetrack."""

from livetrack.testing.camera import FakeCamera, Freeze, Stall, Unplug
from livetrack.testing.driver import Driver

__all__ = ["Driver", "FakeCamera", "Freeze", "Stall", "Unplug"]
