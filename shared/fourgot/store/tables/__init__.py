"""The tables as they are today, by subject. Changing one needs a migration. Times are Unix seconds."""

import pkgutil
from importlib import import_module
from pathlib import Path

from sqlalchemy import MetaData, Table

MIGRATIONS = Path(__file__).parents[1] / "migrations/versions"
REVISION = max(path.name.partition("_")[0] for path in MIGRATIONS.glob("[0-9]*.py"))

metadata = MetaData()


def all_tables() -> list[Table]:
    for subject in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{subject.name}")
    return metadata.sorted_tables
