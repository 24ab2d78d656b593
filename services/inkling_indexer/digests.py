"""The digest identifies what a file shows: its bytes, and the rotation that a sidecar adds to them.

Without such a rotation it is the SHA-256 of the bytes. With one it is "id:orientation:SHA-256", so that rotating in a
sidecar is an edit like rotating in the file, and does not affect other copies.
"""

import hashlib


def build_digest(file_hash: str, orientation_override: int | None) -> str:
    if orientation_override is None:
        return file_hash
    suffix = f"{orientation_override}:{file_hash}"
    return f"{hashlib.sha256(suffix.encode()).hexdigest()}:{suffix}"  # a picture's id is the start of its digest


def get_file_hash(digest: str) -> str:
    return digest.rpartition(":")[2]


def get_orientation_override(digest: str) -> int:
    """Return the `extra_orientation` with which to decode the file."""
    return int(digest.split(":")[1]) if ":" in digest else 1
