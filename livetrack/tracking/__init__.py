"""Following one person from frame to frame."""
