"""What one request may hold. Each limit is set well above real use; docs/limits.md lists them."""

UPLOAD_BYTES = 64 * 2**20
"""One query picture: a large camera RAW fits."""

REQUEST_BYTES = 96 * 2**20
"""One request body: the largest upload in base64, and a little more."""

MESSAGE_BYTES = 16 * 2**20
"""RabbitMQ 4's default limit. A larger message would close the channel, and fail every call on it."""

PICTURE_SIDE = 2304
"""Of the sharpest copy that a mode is given: a square of RGB pixels that just fits in a message."""

STAGES = 32
TEXT_CHARACTERS = 2_000
HITS_PER_PAGE = 1_000
COLLECTIONS = 100
WEIGHT = 100.0
STAGES_PER_SESSION = 5_000
EXAMPLES = 300
"""In one stage: a hundred pictures, each marked for three aspects."""
UPLOADED_EXAMPLES = 12
"""Those of them that are not whole indexed pictures, and so have to be described."""
PICTURES_PER_STAGE = 100_000
FIELDS = 64
"""A caller's own, on one picture."""
SUBMISSIONS_WAITING = 100_000
SUBMISSION_BYTES_WAITING = 4 * 2**30

# For each account.
TOKENS = 100
SAVED_SEARCHES = 1_000
SESSIONS = 5_000
SESSION_UPLOAD_BYTES = 2 * 2**30
"""Beyond these two, the unsaved sessions that were used longest ago go."""
