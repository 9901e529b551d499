"""What a store has concluded, in a form that two stores can be compared in."""

from probanda.projections.db.fingerprint import fingerprint

# These record how and when things reached the log, which differs between two runs of the same events.
CIRCUMSTANTIAL = ("event_rows", "set_aside_rows", "decision_rows", "notice_rows")
DETAIL = ("event_rows", "evidence_rows", "failure_rows", "edit_rows", "usage_rows")


def projections_of(store, without=()):
    with store.open() as app, app.reading() as snapshot:
        return {key: digest for key, digest in fingerprint(*snapshot).items() if key[0] not in without}
