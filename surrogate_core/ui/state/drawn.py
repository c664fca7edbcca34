"""Charts and tables of a whole project, kept until it changes."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from surrogate_core.project.project import Project

Made = TypeVar("Made")
# A `Memo` would keep every earlier project alive, with its arrays for each customer.
_MADE: WeakKeyDictionary[Project, dict[object, Any]] = WeakKeyDictionary()


def once(make: Callable[[Project], Made], project: Project) -> Made:
    made = _MADE.setdefault(project, {})
    if make not in made:
        made[make] = make(project)
    return made[make]
