"""Sessions as (trials, hits), for the tests of rates and differences."""

from hypothesis import strategies as st

from probanda.models.stats.rates import Shares

_session = st.integers(1, 40).flatmap(lambda trials: st.tuples(st.just(trials), st.integers(0, trials)))

# Repeated, so that many examples have enough sessions for a call.
session_lists = st.builds(list.__mul__, st.lists(_session, max_size=6), st.integers(1, 30))


def shares_of(sessions):
    shares = Shares()
    for trials, hits in sessions:
        shares.add(trials, hits)
    return shares
