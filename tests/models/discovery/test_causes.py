from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.discovery.causes import cause_of, families, glob_of
from probanda.models.probes.matchers import Matcher


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Request req_9fA31 timed out after 30s", "Request req_KqzWpxLm timed out after 31.5s"),
        ("order 1041 not found (trace 3f2a-77b1)", "order 7 not found (trace 00aa-12cd)"),
        ("cannot open '/a/b.txt': denied", "cannot open 'C:\\x\\y.txt': denied"),
        ("no user a@example.com", "no user b@example.org"),
        ('cannot parse "one two"', 'cannot parse "three four five"'),
    ],
)
def test_ids_numbers_and_paths_are_no_part_of_a_cause(one, other):
    assert cause_of(one) == cause_of(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTP 404 from upstream", "HTTP 503 from upstream"),
        ("python3: command not found", "node: command not found"),
        ("unknown flag: --sha1", "unknown flag: --sha256"),
        ("error TS2304: bad", "error TS2307: bad"),
    ],
)
def test_codes_and_names_tell_causes_apart(one, other):
    assert cause_of(one) != cause_of(other)


def test_causes_that_differ_in_a_name_are_one_family():
    causes = [f"account {name} is locked." for name in ("ash", "elm", "fir", "oak")]
    assert families([*causes, "account ash is closed."]) == {"account … is locked.": causes}


@given(st.text(max_size=300) | st.text("ab 1/'\"*?[]|^$.:\t…", max_size=300))
def test_any_error_matches_the_pattern_of_its_cause(error):
    glob = glob_of(cause_of(error))
    assert Matcher(error=glob).error == (glob,)
    assert fnmatchcase(error, glob)
