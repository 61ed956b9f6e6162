"""`@dataclass(frozen=True)`, at a third of the cost to define.

The standard one compiles six methods for each class in each process, which would be most of the
pack's start. This one compiles only `__init__`, and leaves it to mypy to refuse an assignment.
The classes of the Python API keep the standard one.
"""

import dataclasses
from operator import attrgetter
from typing import TYPE_CHECKING

__all__ = ["dataclass"]

if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(*, frozen, eq=True, repr=True):
        def define(cls):
            # Without one, a docstring is made from the signature.
            cls.__doc__ = cls.__doc__ or cls.__name__
            fields = dataclasses.fields(dataclasses.dataclass(cls, eq=False, repr=False))
            key = attrgetter("__class__", *(field.name for field in fields if field.compare))
            if eq:
                cls.__eq__ = lambda a, b: type(a) is type(b) and key(a) == key(b)
                cls.__hash__ = lambda self: hash(key(self))
            if repr:
                cls.__repr__ = _spelled
            return cls

        return define

    def _spelled(self):
        shown = (f"{f.name}={getattr(self, f.name)!r}" for f in dataclasses.fields(self) if f.repr)
        return f"{type(self).__name__}({', '.join(shown)})"
