"""Carries typed data from a picture that has left a path to its successor: the same picture, saved again or edited."""
