"""The catalog's tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
    true,
)

CHUNK = 500
"""Values in one SQL `IN`; well below what either database allows."""

# SQLite can only alter constraints that have names.
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _part_of(name: str, target: str, *, primary_key: bool = False, index: bool = False) -> Column[int]:
    return Column(name, ForeignKey(target, ondelete="CASCADE"), nullable=False, primary_key=primary_key, index=index)


# One row. Every write that searches can see raises `revision`, which also puts the writers in order.
library = Table(
    "library",
    metadata,
    Column("uuid", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# The change log: at this revision a picture's files or annotations changed. It outlives the picture.
changes = Table(
    "changes",
    metadata,
    Column("revision", BigInteger, primary_key=True),
    Column("picture", Integer, primary_key=True),
)

collections = Table(
    "collections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("methods", JSON, nullable=False),  # turned on beyond the defaults, as "mode.method" or a personal mode
)

# Paths are bytes, because a file name need not be text.
roots = Table(
    "roots",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("collection", "collections.id"),
    Column("kind", Text, nullable=False),  # "folder" or "web"
    Column("path", LargeBinary, nullable=False),
    Column("exclude", JSON, nullable=False),
    Column("online", Boolean, nullable=False),
    UniqueConstraint("collection", "path"),
)

# The directories of a root at which another file system begins. An offline one keeps its files.
mounts = Table(
    "mounts",
    metadata,
    _part_of("root", "roots.id", primary_key=True),
    Column("path", LargeBinary, primary_key=True),  # relative to the root, with a final slash; empty for the root
    Column("mount_point", LargeBinary, nullable=False),  # absolute, with symbolic links resolved
    Column("online", Boolean, nullable=False),
)

pictures = Table(
    "pictures",
    metadata,
    Column("row", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),  # 32 hex digits, from the content as first seen
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    sqlite_autoincrement=True,  # indexes name pictures by row, so a row is never used again
)

thumbnails = Table(
    "thumbnails",
    metadata,
    _part_of("picture", "pictures.row", primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
)

# Which picture a file with these bytes holds on each page. It outlives the file, so that a picture can come back.
contents = Table(
    "contents",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("page", Integer, primary_key=True),
    _part_of("picture", "pictures.row", index=True),
    Column("format", Text, nullable=False),
    Column("pages", Integer, nullable=False),  # of the whole file, with any that cannot be read
)

# Files that are not pictures are here too, with neither digest nor cause, so that a rescan need not open them.
files = Table(
    "files",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("root", "roots.id"),
    Column("path", LargeBinary, nullable=False),  # relative to the root, or a URL
    Column("size", BigInteger, nullable=False),
    Column("stamp", Text, nullable=False),  # changes when the file or a sidecar does
    Column("digest", Text),
    Column("skipped", Text),  # the cause
    Column("metadata", Text),  # JSON: what this file and its sidecars say
    Column("unsupported", Text),  # "video" or "pdf": a type that is counted but not indexed
    UniqueConstraint("root", "path"),
    Index("ix_files_unsupported", "root", "unsupported", sqlite_where=text("unsupported IS NOT NULL")),
    # The migrations make the partial indexes on PostgreSQL too. To say so here would import its dialect.
    Index("ix_files_skipped", "root", "path", sqlite_where=text("skipped IS NOT NULL")),
)

# A picture is in a collection while it has an appearance in one of its files.
appearances = Table(
    "appearances",
    metadata,
    _part_of("file", "files.id", primary_key=True),
    Column("page", Integer, primary_key=True),
    _part_of("picture", "pictures.row", index=True),
    Column("format", Text, nullable=False),
    Column("since", BigInteger, nullable=False),  # the revision at which the picture joined the collection
)

# Which pictures a path has held before. Editors save by deleting or emptying a file, and writing it a while later.
departures = Table(
    "departures",
    metadata,
    _part_of("root", "roots.id", primary_key=True),
    Column("path", LargeBinary, primary_key=True),
    Column("page", Integer, primary_key=True),
    _part_of("picture", "pictures.row", primary_key=True, index=True),
    Column("revision", BigInteger, nullable=False),
)

# The last path from which a picture was removed, per collection. It outlives the root and the picture's return.
removals = Table(
    "removals",
    metadata,
    _part_of("collection", "collections.id", primary_key=True),
    _part_of("picture", "pictures.row", primary_key=True, index=True),
    Column("root", LargeBinary, nullable=False),
    Column("path", LargeBinary, nullable=False),
    Column("page", Integer, nullable=False),
    Column("taken", DateTime),
    Column("revision", BigInteger, nullable=False),
    Column("successor", ForeignKey("pictures.row", ondelete="SET NULL"), index=True),  # received its annotations
    Column("searched_revision", BigInteger),  # pictures added up to it are not its successor; null ends the search
    Column("digests", JSON(none_as_null=True)),  # of an imported record that matched no picture
    Column("transferred", JSON(none_as_null=True)),  # keys of the annotations that were copied to the successor
    Column("features", LargeBinary),  # cached keypoint descriptors of the thumbnail
    Index(None, "collection", "searched_revision"),
)

# The models that made descriptors and fits. Their keys end with the model's `key_suffix`.
models = Table(
    "models",
    metadata,
    Column("kind", Text, primary_key=True),  # "encoder", "ocr" or "face"
    Column("id", Text, primary_key=True),  # a digest of its content
    Column("source", Text, nullable=False),  # the hub name or directory that it was last loaded from
    Column("key_suffix", Text, nullable=False),  # empty for the first model of a kind
    Column("state", Text, nullable=False),  # "active", "pending" or "retired"
    Column("revision", BigInteger, nullable=False),  # at which it entered that state
)

# Never updated: a new version has a new key. `revision` is their change log.
descriptors = Table(
    "descriptors",
    metadata,
    _part_of("picture", "pictures.row", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("parts", LargeBinary, nullable=False),
    Index(None, "key", "revision", "picture"),
)

# When a descriptor was last erased from some pictures. Its indexes then start anew.
erasures = Table(
    "erasures",
    metadata,
    Column("key", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# What has been learnt from a descriptor of some collections, when they had this many pictures.
fits = Table(
    "fits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("descriptor", Text, nullable=False),
    Column("collections", Text, nullable=False),  # their ids, ascending, with commas
    Column("pictures", Integer, nullable=False),
    Column("parts", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A set of collections. Data in a scope is visible to callers who may read all of them; see `visibility.py`.
scopes = Table(
    "scopes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # the collection ids, ascending, with commas
)

scope_collections = Table(
    "scope_collections",
    metadata,
    _part_of("scope", "scopes.id", primary_key=True),
    Column("collection", ForeignKey("collections.id"), primary_key=True),
)

# One row for a picture's files in one collection, and one for the date that an import or a caller has given it.
picture_metadata = Table(
    "picture_metadata",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("picture", "pictures.row", index=True),
    Column("source", Text, nullable=False),  # "file", "import" or "caller:N"
    Column("collection", ForeignKey("collections.id")),  # `collection` and `scope` are as in `annotations`
    Column("scope", ForeignKey("scopes.id")),
    Column("earliest", DateTime),  # local time, inclusive; equal to `latest` for an instant; null for an open end
    Column("latest", DateTime),
    Column("sort_date", DateTime),  # the midpoint of the range; null if and only if there is no date
    Column("rating", Integer),
    Column("latitude", Float),
    Column("longitude", Float),
)

annotations = Table(
    "annotations",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("picture", "pictures.row", index=True),
    Column("source", Text, nullable=False),  # "file", "import", "web", "user", "ocr", "face", "feedback", "caller:N"
    Column("field", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("earliest", Date),  # where the text is a date; an open range lacks one of the two
    Column("latest", Date),
    Column("box", JSON(none_as_null=True)),  # the part of the picture that is meant
    Column("weight", Float, nullable=False, server_default="1"),  # negative where a user has denied it
    Column("confirmed", Boolean, nullable=False, server_default=true()),  # false for a suggestion
    Column("collection", ForeignKey("collections.id")),  # for "file", "web" and "caller:N"
    Column("scope", ForeignKey("scopes.id")),  # for "user", "face", "feedback" and "import"
    Column("number", Float),  # where an imported cell or a caller's field is a number
    Column("origin", JSON(none_as_null=True)),  # of a box that an edit left unconfirmed: {"picture": id, "box": box}
    Index(None, "source", "field"),
)

# The annotations that a rename changed, from which it can be undone.
renames = Table(
    "renames",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),  # "keyword" or "person"
    Column("owner", Text),
    Column("created", DateTime, nullable=False),  # UTC
    Column("changes", JSON, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("collection", JSON, nullable=False),
    Column("name", Text),
    Column("current", Integer),
    Column("nodes_made", Integer, nullable=False),
    Column("used", DateTime, nullable=False, index=True),  # UTC
    Column("owner", Text, index=True),  # a user's name; null for the machine's owner
    Column("presentation", JSON),  # sort order and folding of the results; null for the defaults
)

nodes = Table(
    "nodes",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("parent", Integer),
    Column("stage", JSON, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

uploads = Table(
    "uploads",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("digest", Text, primary_key=True, index=True),
    Column("png", LargeBinary, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password", Text, nullable=False),  # its scrypt hash
    Column("admin", Boolean, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    _part_of("user", "users.name", primary_key=True),
    _part_of("collection", "collections.id", primary_key=True),
    Column("right", Text, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("user", "users.name"),
    Column("digest", Text, nullable=False, unique=True),
    Column("label", Text, nullable=False),
    Column("made", DateTime, nullable=False),
    Column("expires", DateTime),  # a login does, and an API token does not
    sqlite_autoincrement=True,
)

# Recent logins that have not succeeded.
attempts = Table(
    "attempts",
    metadata,
    Column("name", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("at", DateTime, nullable=False),
)

# `request` and `data` are there until it is done.
submissions = Table(
    "submissions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("owner", Text),
    _part_of("collection", "collections.id"),
    Column("made", DateTime, nullable=False, index=True),
    Column("reply", JSON, nullable=False),
    Column("request", JSON(none_as_null=True)),
    Column("data", LargeBinary),
    Index("ix_submissions_waiting", "number", sqlite_where=text("request IS NOT NULL")),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("owner", Text),
    Column("body", JSON, nullable=False),
    Column("made", DateTime, nullable=False, index=True),
    Column("sent", Boolean, nullable=False, index=True),  # to the broker
    sqlite_autoincrement=True,
)
