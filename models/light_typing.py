"""The names from `typing` that a hook's modules use. Importing `typing` would take a tenth of its budget."""

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, NamedTuple, TypeAlias
else:
    from collections import namedtuple

    Any = TypeAlias = object

    class _MakesTuples(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            fields = list(type(name, (), body).__annotations__)
            defaults = [body[field] for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults, module=body["__module__"])
            for member, value in body.items():
                if member not in fields and not member.startswith("__"):
                    setattr(made, member, value)
            return made

    class NamedTuple(metaclass=_MakesTuples):
        pass


__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "TypeAlias"]
