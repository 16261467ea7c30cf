"""Writing a time for people to read."""


def clock_text(time_s: float, decimals: int = 0) -> str:
    """As a player shows it: `1:23.5` or `1:01:23.5`."""
    minutes, seconds = divmod(round(abs(time_s), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else f"{minutes}"
    return f"{'-' * (time_s < 0)}{start}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"
