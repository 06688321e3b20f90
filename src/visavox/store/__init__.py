"""Where a gallery is kept. All SQL lives here, and nothing here needs NumPy."""

from visavox.store.database import Database, gallery_exists
from visavox.store.log import AuditEntry
from visavox.store.models import ModelRow
from visavox.store.samples import Packed, Sample
from visavox.store.transaction import Transaction

__all__ = ["AuditEntry", "Database", "ModelRow", "Packed", "Sample", "Transaction", "gallery_exists"]
