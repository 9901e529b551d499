from hypothesis import given
from hypothesis import strategies as st

from probanda.models.engine.observer import observe
from probanda.models.engine.states import States
from probanda.models.roles.classify import Roles
from support.probing import call, event


def observed(events):
    return observe(events, Roles(), States({}))


def ids(events):
    return [[seen.event.id for seen in segment.events] for segment in observed(events).segments]


def test_another_agents_event_does_not_cut_a_segment_but_another_session_of_its_own_does():
    events = [
        call("Read", 0, id="1"),
        call("Read", 1, id="2", agent="b"),
        call("Read", 2, id="3"),
        call("Read", 3, id="4", session="t"),
        call("Read", 4, id="5"),
    ]
    assert ids(events) == [["1", "3"], ["2"], ["4"], ["5"]]


def test_a_long_pause_cuts_a_segment_and_an_end_stands_alone():
    events = [
        call("Read", 0, id="1"),
        call("Read", 1800, id="2"),
        event("session_end", 1800, id="3"),
        call("Read", 1801, id="4"),
        event("unreadable", 1802, id="5", place="p", reason="r"),
    ]
    assert ids(events) == [["1"], ["2"], ["3"], ["4"]]


@given(
    st.lists(
        st.builds(
            event,
            st.sampled_from(["compaction", "session_end"]),
            st.sampled_from([0, 5, 4000]),
            agent=st.sampled_from("ab"),
            session=st.sampled_from("st"),
            depth=st.sampled_from([0, 0, 1]),
            untimed=st.sampled_from([None, None, True]),
        )
    )
)
def test_segments_keep_each_agents_order_and_describe_all_their_events(events):
    segments = observed(events).segments
    for agent in "ab":
        own = [seen.event for segment in segments if segment.session[0] == agent for seen in segment.events]
        assert own == [each for each in events if each.agent == agent]
    for segment in segments:
        assert {(seen.session, seen.stretch) for seen in segment.events} == {
            (segment.session, segment.stretch)
        }
        assert segment.is_plain == all(not seen.depth and not seen.untimed for seen in segment.events)
        assert (events[segment.first], events[segment.last]) == (
            segment.events[0].event,
            segment.events[-1].event,
        )
