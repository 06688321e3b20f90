"""The file format. A change to it needs a new version, a migration and a fixture gallery."""

APPLICATION_ID = int.from_bytes(b"VSVX")
FORMAT_VERSION = 1
PAGE_BYTES = 1024

# `secure_delete` wipes a deleted row, but not the stale copies that SQLite leaves when it moves rows between pages.
# Only a row's first page ever moves. So a page of zeros comes first, and all that is personal lies behind it.
_PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES}))"
_OWNER = "person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, modality TEXT NOT NULL REFERENCES models"
_TEMPLATE = "checksum INTEGER NOT NULL, quality REAL NOT NULL, condition TEXT NOT NULL, vector BLOB NOT NULL"

STATEMENTS = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # One model a modality, fixed for the gallery's life: it made every template that refers to it.
    "CREATE TABLE models (modality TEXT PRIMARY KEY, id TEXT NOT NULL, file BLOB NOT NULL)",
    # An index on names would copy them into pages that move, so it holds 16 bits of a hash instead.
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, bucket INTEGER NOT NULL,"
    f" {_PADDING}, name TEXT NOT NULL)",
    "CREATE INDEX people_by_bucket ON people (bucket)",
    # A matcher may compare only some of a person's samples in detail: the chosen ones.
    f"CREATE TABLE samples ({_OWNER}, chosen INTEGER NOT NULL DEFAULT TRUE,"
    f" {_PADDING}, file_digest TEXT, {_TEMPLATE}, detail BLOB NOT NULL)",
    "CREATE INDEX samples_by_person ON samples (person_id, modality)",
    f"CREATE TABLE pooled ({_OWNER}, {_PADDING}, {_TEMPLATE}, UNIQUE (person_id, modality))",
    # The audit log. It holds numbers, never names, and a number is never used again.
    "CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL NOT NULL, action TEXT NOT NULL, person_id INTEGER)",
)
