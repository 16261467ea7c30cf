"""What the tracker's results mean for a driver, in seconds of source time."""
