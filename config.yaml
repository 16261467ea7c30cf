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
  wait_for_subject_s: 10.0         # how long a lost subject is waited for
  seat: auto                       # auto, left, right, or x,y,width,height in shares of the image
  max_faces: 1                     # how many faces are reported, up to 16

eyes:
  closed_below: 0.2                # openness at which an eye is closed (80% shut)
  reopened_above: 0.35             # openness at which it is open again
  min_visibility: 0.97             # an eye less surely in sight is unknown
  far_eye_yaw_deg: 42.0            # past this turn the far eye is unknown
  max_yaw_deg: 62.0                # past this turn both are
  max_closed_yaw_deg: 55.0         # past this, a shut lid looks like an eye's white
  max_pitch_deg: 40.0              # past this nod both are

figure:
  rule: learned                    # learned, or the paper's signs
  min_eyelid_width_px: 28          # narrowest eye given an eyelid class
  min_corner_width_px: 32          # narrowest eye given a corner class
  min_confidence: 0.5              # under this a class is unknown
  gather_s: 2.0                    # the sharpest frames, this long in all, decide a class

driver:
  blink_below: 0.68                # a quick dip under this openness is a blink too
  long_closure_s: 0.5              # a shorter closure is a blink
  microsleep_s: 1.0                # eyes shut this long raise microsleep
  sleep_s: 3.0                     # ... sleep
  unresponsive_s: 6.0              # ... unresponsive
  bridge_gap_s: 0.6                # a blind gap up to this does not end a closure
  reopen_s: 0.2                    # eyes surely open this long end a closure; less is a flutter
  bowed_microsleep_s: 2.0          # microsleep waits this long on a bowed head
  unsure_below: 0.45               # ... and on eyes whose mean confidence is under this
  nod_deg: 12.0                    # a head this far under ahead is bowed
  nod_lids_below: 0.45             # openness of the lowered lids that make a bow a nod
  longest_nod_s: 10.0              # a head that comes back later has not nodded
  yawn_above: 0.45                 # mouth openness of a yawn
  yawn_s: 1.6                      # ... held this long
  yawn_peak_above: 0.58            # ... and reaching this; more with a smile
  longest_yawn_s: 12.0             # a mouth open for longer only hangs open
  covered_yawn_s: 4.0              # a hand may cover a yawn's middle this long
  laugh_above: 0.55                # smile at which shut lids are laughter
  longest_excuse_s: 6.0            # no yawn or laugh excuses eyes shut this long
  not_visible_s: 5.0               # eyes unseen this long raise not_visible
  perclos_window_s: 60.0           # PERCLOS and the blink rate look back this far
  perclos_min_observed_s: 30.0     # no PERCLOS with less observed
  blink_rate_min_observed_s: 10.0  # no blink rate with less observed
  drowsy_perclos: 0.15             # PERCLOS that raises drowsy
  alert_perclos: 0.14              # drowsy ends under this, or under the above if lower
  tiring_perclos: 0.08             # PERCLOS at which the level is tiring
  signs_window_s: 120.0            # microsleeps, nods and yawns are counted this far back
  tiring_microsleeps: 1            # this many microsleeps mean tiring
  drowsy_microsleeps: 3            # ... drowsy
  tiring_nods: 2                   # this many nods mean tiring
  drowsy_nods: 3                   # ... drowsy
  tiring_yawns: 2                  # this many yawns mean tiring
  drowsy_yawns: 5                  # ... drowsy
  away_yaw_deg: 25.0               # away is this far to a side of ahead
  away_down_deg: 20.0              # ... or this far down
  away_up_deg: 20.0                # ... or this far up
  away_margin_deg: 2.0             # back on the road is this much nearer
  min_glance_s: 0.25               # a shorter move of the eyes alone is ignored
  distraction_s: 3.0               # one look away this long raises distraction
  no_return_s: 3.0                 # still away this long after it raises unresponsive
  glances_s: 10.0                  # this much time away raises frequent_glances
  glances_window_s: 30.0           # ... within this window
  glances_clear_s: 2.0             # ... and this long on the road ends it
  ahead_yaw_deg: null              # head yaw when facing the road; null learns
  ahead_pitch_deg: null            # the same for pitch
  ahead_hold_s: 1.0                # the first direction held this long is ahead
  ahead_mend_s: 20.0               # another takes over with more time, and at least this
  ahead_learn_s: 30.0              # with this much time, ahead is learned for good
  ahead_max_yaw_deg: 50.0          # further from the camera is never learned
  ahead_max_pitch_deg: 40.0        # the same for pitch

capture:
  width_px: 1280                   # asked of a camera; the eyelid class needs the pixels
  height_px: 720                   # asked of a camera
  fps: null                        # of files with no times; asked of a camera (null asks 30)
  format: MJPG                     # four letters, such as YUYV
  backend: auto                    # auto, v4l2, msmf, dshow or avfoundation
  stall_s: 1.0                     # a live source with no new picture this long is stalled
  rotate_deg: 0                    # turn each picture clockwise by 0, 90, 180 or 270

record:
  lossless: false                  # PNG frames, which replay exactly; false is JPEG
  jpeg_quality: 92                 # from 1 to 100

window:
  mirror: null                     # null mirrors cameras only; data is never mirrored
  sound: true                      # beep while an alarm is raised
