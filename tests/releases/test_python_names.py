"""The Python names that a release promised can still be imported, and called as they were."""

import enum
import pkgutil

import pytest

from support.releases import releases
from support.signatures import signatures_of, still_accepts


@pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)
def test_each_promised_name_takes_the_arguments_that_it_took(release):
    broken = []
    for name, members in release.expected("python").items():
        thing = pkgutil.resolve_name(name)
        today = signatures_of(thing)
        if isinstance(thing, enum.EnumType):  # Its constructor is Python's, and differs between versions.
            today[""] = members[""]
        broken += [
            f"{name} {member}: was {old}, is {today.get(member)}"
            for member, old in members.items()
            if member not in today or not still_accepts(old, today[member])
        ]
    assert broken == []


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        (["a", "b=", "c=", "*d="], True),
        (["a", "c=", "b=", "*d="], False),
        (["a", "b", "*d="], False),
        (["a", "b="], False),
        (["a", "b=", "*d=", "*e"], False),
    ],
)
def test_a_parameter_may_only_be_added_at_the_end_with_a_default(new, fits):
    assert still_accepts(["a", "b=", "*d="], new) == fits
