"""One notice for each running trial that has come to a call."""

from sqlalchemy import Connection

from ..models.decisions import NoticeRaised
from ..models.trials.changes import decided_notice, notice_id
from ..models.trials.results import call_of, results_of
from ..projections import notices, trials
from ..projections.queries import trial_sessions


def due_trial_notices(connection: Connection, generation: int, now: int) -> list[NoticeRaised]:
    running = trials.trials(connection, generation, only_running=True)
    raised = notices.raised(connection, generation, [notice_id(trial) for trial in running])
    due: list[NoticeRaised] = []
    for trial in (each for each in running if notice_id(each) not in raised):
        found = trial_sessions.assigned(connection, generation, trial)
        has_call = call_of(list(found.ended.values())) != "undecided"
        if has_call and not trial_sessions.is_behind(connection, generation, trial):
            sessions = trial_sessions.with_details(connection, generation, trial, found)
            due.append(decided_notice(trial, results_of(sessions, found.open), now))
    return due
