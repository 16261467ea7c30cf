"""The eye figure: slit projections, eyelid and corner classes, and the sketch."""
