"""The option that every method of the mode takes."""

from inkling.messages import Model


class Mirroring(Model):
    mirrored: bool = True
    """Look for its mirror image too."""
