# livetrack's defaults. This file is read only when --config names it.
# Keep the settings that you change; the rest may be left out.

detection:
  matcher: cells                   # cells, or the paper's own hu and histogram
  min_eye_distance_px: 28          # smallest face sought; larger is quicker
  find_confidence: 0.98            # needed to accept a face from a search
  keep_confidence: 0.5             # needed to keep following it
  models: null                     # a folder from `livetrack train`; null for the shipped

tracking:
  smoothing: true                  # steady the reported points; false gives raw values
  search_interval_s: 0.2           # between searches, from 1 s after a loss
  wait_for_subject_s: 10.0         # how long after a loss bystanders are ignored

eyes:
  closed_below: 0.2                # openness at which an eye is closed (80% shut)
  reopened_above: 0.35             # openness at which it is open again
  min_visibility: 0.97             # an eye less surely in sight is unknown
  far_eye_yaw_deg: 42.0            # past this turn the far eye is unknown
  max_yaw_deg: 62.0                # past this turn both are
  max_pitch_deg: 40.0              # past this nod both are

figure:
  rule: learned                    # learned, or the paper's signs
  min_eyelid_width_px: 28          # narrowest eye given an eyelid class
  min_corner_width_px: 32          # narrowest eye given a corner class
  min_confidence: 0.5              # under this a class is unknown
  gather_s: 2.0                    # good frames are gathered this long, then a class stays

driver:
  blink_below: 0.62                # a quick dip under this openness is a blink too
  long_closure_s: 0.5              # a shorter closure is a blink
  microsleep_s: 1.0                # eyes shut this long raise microsleep
  sleep_s: 3.0                     # ... sleep
  unresponsive_s: 6.0              # ... unresponsive
  bridge_gap_s: 0.6                # a blind gap up to this does not end a closure
  not_visible_s: 5.0               # eyes unseen this long raise not_visible
  perclos_window_s: 60.0           # PERCLOS and the blink rate look back this far
  perclos_min_observed_s: 30.0     # no PERCLOS with less observed
  blink_rate_min_observed_s: 10.0  # no blink rate with less observed
  drowsy_perclos: 0.15             # PERCLOS that raises drowsy
  alert_perclos: 0.14              # drowsy ends under this, or under the above if lower
  away_yaw_deg: 25.0               # away is this far to a side of ahead
  away_down_deg: 20.0              # ... or this far down
  away_margin_deg: 2.0             # back on the road is this much nearer
  min_glance_s: 0.25               # a shorter move of the eyes alone is ignored
  distraction_s: 3.0               # one look away this long raises distraction
  glances_s: 10.0                  # this much time away raises frequent_glances
  glances_window_s: 30.0           # ... within this window
  glances_clear_s: 2.0             # ... and this long on the road ends it
  ahead_yaw_deg: null              # head yaw when facing the road; null learns
  ahead_pitch_deg: null            # the same for pitch
  ahead_learn_s: 30.0              # time observed before ahead is learned
  ahead_max_yaw_deg: 36.0          # further from the camera is never learned
  ahead_max_pitch_deg: 25.0        # the same for pitch

capture:
  width_px: 1280                   # asked of a camera; the eyelid class needs the pixels
  height_px: 720                   # asked of a camera
  fps: 30.0                        # asked of a camera, and assumed where a file has no times
  format: MJPG                     # four letters, such as YUYV
  backend: auto                    # auto, v4l2, msmf, dshow or avfoundation
  stall_s: 1.0                     # a live source with no new picture this long is stalled

record:
  lossless: false                  # PNG frames, which replay exactly; false is JPEG
  jpeg_quality: 92                 # from 1 to 100

window:
  mirror: null                     # null mirrors cameras only; data is never mirrored
  sound: true                      # beep while an alarm is raised
