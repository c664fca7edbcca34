"""Save data, settings and results in one file, and reopen them without fitting anything."""

from surrogate_core.saving.archive import FORMAT_VERSION, open_project, project_bytes, save_project
from surrogate_core.saving.project import CONTAINS_CUSTOMER_DATA, Pin, Project, UnsavedImputer

__all__ = [
    "CONTAINS_CUSTOMER_DATA",
    "FORMAT_VERSION",
    "Pin",
    "Project",
    "UnsavedImputer",
    "open_project",
    "project_bytes",
    "save_project",
]
