"""The tables, in SQLite's types. Changing a released format needs a new version, a migration and a fixture gallery."""

APPLICATION_ID = int.from_bytes(b"VSVX")
FORMAT_VERSION = 2
PAGE_BYTES = 1024

# `secure_delete` wipes a deleted row, but not the stale copies that SQLite leaves when it moves rows between pages.
# Only a row's first page ever moves. So a page of zeros comes first, and all that is personal lies behind it.
PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES}))"
NUMBER = "id INTEGER PRIMARY KEY AUTOINCREMENT"  # never used again
_FAMILY = (
    "person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, modality TEXT NOT NULL,"
    " model_id TEXT NOT NULL REFERENCES models ON DELETE CASCADE, sensor TEXT NOT NULL"
)
_TEMPLATE = "checksum INTEGER NOT NULL, quality REAL NOT NULL, condition TEXT NOT NULL, vector BLOB NOT NULL"

STATEMENTS = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # A modality's newest model has the highest rank. The local calibration takes the place of the one it came with.
    "CREATE TABLE models (id TEXT PRIMARY KEY, modality TEXT NOT NULL, rank INTEGER NOT NULL,"
    " calibration TEXT, local_calibration TEXT, file BLOB NOT NULL)",
    # An index on names would copy them into pages that move, so it holds 16 bits of a hash that like names share.
    f"CREATE TABLE people ({NUMBER}, bucket INTEGER NOT NULL, checksum INTEGER NOT NULL, expiry REAL,"
    f" {PADDING}, name TEXT NOT NULL, details TEXT NOT NULL DEFAULT '{{}}')",
    "CREATE INDEX people_by_bucket ON people (bucket)",
    "CREATE INDEX people_by_expiry ON people (expiry) WHERE expiry IS NOT NULL",
    # A matcher may compare only some of a person's samples in detail: the chosen ones.
    f"CREATE TABLE samples ({NUMBER}, {_FAMILY}, chosen INTEGER NOT NULL DEFAULT 1, time REAL NOT NULL,"
    f" {PADDING}, file_digest TEXT, {_TEMPLATE}, detail BLOB NOT NULL)",
    "CREATE INDEX samples_by_person ON samples (person_id, modality)",
    # What a person is compared by: their samples of the newest model that they have, pooled.
    f"CREATE TABLE pooled ({_FAMILY}, {PADDING}, {_TEMPLATE}, UNIQUE (model_id, sensor, person_id))",
    "CREATE INDEX pooled_by_person ON pooled (person_id)",
    # When each person last changed, so that other processes reread only them.
    "CREATE TABLE changes (person_id INTEGER PRIMARY KEY, revision INTEGER NOT NULL)",
    "CREATE INDEX changes_by_revision ON changes (revision)",
    # The audit log. It holds people's numbers, never their names.
    f"CREATE TABLE events ({NUMBER}, time REAL NOT NULL, action TEXT NOT NULL, person_id INTEGER, key TEXT)",
    "CREATE INDEX events_by_time ON events (time)",
    "CREATE INDEX events_by_person ON events (person_id)",
    # The service's keys, with a hash of each token, and the challenges that are yet to be answered.
    "CREATE TABLE keys (name TEXT PRIMARY KEY, role TEXT NOT NULL, digest TEXT NOT NULL UNIQUE, time REAL NOT NULL)",
    "CREATE TABLE challenges (id TEXT PRIMARY KEY, key TEXT NOT NULL, phrase TEXT NOT NULL, time REAL NOT NULL)",
    "CREATE INDEX challenges_by_key ON challenges (key, time)",
    # A key's recent failures: in all, and on each claimed name, of which only its bucket is kept.
    "CREATE TABLE failures (key TEXT NOT NULL, claim INTEGER NOT NULL, number INTEGER NOT NULL, time REAL NOT NULL,"
    " PRIMARY KEY (key, claim))",
)

TABLES = {each.split()[2]: each for each in STATEMENTS if each.startswith("CREATE TABLE")}
