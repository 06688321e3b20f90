"""A gallery's SQLite file. All SQL lives here, and nothing here needs NumPy."""

from visavox.store.database import Database
from visavox.store.transaction import AuditEntry, Packed, Transaction

__all__ = ["AuditEntry", "Database", "Packed", "Transaction"]
