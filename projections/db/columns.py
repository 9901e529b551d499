"""A short way to declare columns, for the tables and their migrations."""

from typing import Any

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, SmallInteger, Text

# Byte order in both databases, so that they sort alike.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def _columns(kind: Any, names: str) -> list[Column[Any]]:
    """A name that ends in `?` may be null."""
    return [
        Column(name.rstrip("?"), kind, nullable=name.endswith("?"), autoincrement=False)
        for name in names.split()
    ]


def merged(rule: str, columns: list[Column[Any]]) -> list[Column[Any]]:
    """When rows are added up, these keep their `first`, `last`, `least` or `greatest`, or are `joined`."""
    for column in columns:
        column.info["merge"] = rule
    return columns


def texts(names: str) -> list[Column[Any]]:
    return _columns(TEXT, names)


def numbers(names: str) -> list[Column[Any]]:
    return _columns(BigInteger, names)


def integers(names: str) -> list[Column[Any]]:
    """Of 32 bits."""
    return _columns(Integer, names)


def small_integers(names: str) -> list[Column[Any]]:
    return _columns(SmallInteger, names)


def blobs(names: str) -> list[Column[Any]]:
    return _columns(LargeBinary, names)
