"""Verifies a fingerprint's candidate on the two pictures' thumbnails."""

from inkling_example.duplicates.fingerprint import Probes, anchor_windows
from inkling_example.duplicates.lookup import Candidate
from inkling_example.pixels import Bytes
from inkling_vision.alignment import align_pictures, estimate_window_motion
from inkling_vision.copy_verification import Match, verify_copy


def judge(picture: Bytes, probes: Probes, candidate: Candidate, other: Bytes) -> Match | None:
    """`probes` are those of `picture`, and `other` is the candidate that they found. Both are RGB.

    None if they are different pictures.
    """
    turn, window = probes.place(candidate.probe)
    turned = turn.of(picture)
    aligned = align_pictures(turned, other, estimate_window_motion(window, anchor_windows(other)[candidate.anchor]))
    return verify_copy(aligned, turned, other, reoriented=any(turn)) if aligned else None
