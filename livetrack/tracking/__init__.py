"""Following every face from frame to frame, and choosing the subject among them."""
