"""What is kept beside the log, so that no replay cleans it: bookmarks, spans, summaries and the outbox."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection

from ....models.events import Event
from ....models.forgetting.names import Names, names_in_json
from ....models.forgetting.plan import Plan
from ....projections import hypothesis_store, notices, replays
from ....projections.db import bookmarks, generations, outbox, waiting_spans
from ....projections.db.waiting_spans import Piece
from ....sources.otel.harvest import Waiting
from ...wiring import Probanda


def remove(app: Probanda, plan: Plan) -> None:
    names = names_in_json(plan.names)
    with app.pipeline.database.write() as connection:
        bookmarks.forget_some(connection, names.are_in)
        for trace in _traces(connection):
            _remove_waiting(connection, trace, plan, names)
    # A hook reads its file again, and gets the notices that are left from the store.
    for folder in ("bookmarks", "notices", "answers"):
        for file in app.settings.home.glob(f"hooks/*/{folder}/*"):
            _remove_if_named(file, names)
    for about in app.settings.home.glob("hooks/*/about.json"):  # The next hook writes it again.
        if not any(any(about.parent.glob(f"{queue}/*")) for queue in ("spool", "outbox")):
            _remove_if_named(about, names)


def _remove_if_named(file: Path, names: Names) -> None:
    try:
        if names.are_in(file.read_text("utf-8", "replace")):
            file.unlink()
    except FileNotFoundError:
        pass


def count_waiting(app: Probanda, plan: Plan) -> int:
    with app.pipeline.database.read() as connection:
        return sum(len(_selected(trace, plan)) for trace in _traces(connection))


def _traces(connection: Connection) -> Iterator[dict[Piece, Waiting]]:
    traces = [each.trace for each in waiting_spans.summaries(connection)]
    for start in range(0, len(traces), 200):
        found = defaultdict[str, dict[Piece, Waiting]](dict)
        for piece in waiting_spans.pieces_of(connection, traces[start : start + 200]):
            found[piece.trace][piece] = Waiting.model_validate_json(piece.body)
        yield from found.values()


def _selected(trace: dict[Piece, Waiting], plan: Plan) -> list[Event]:
    """An event that waits may not know its session yet. If its trace names only one, that is it."""
    sessions = {link.session for spans in trace.values() for link in spans.links if link.session}
    return [
        event
        for piece, spans in trace.items()
        for event, _ in spans.calls
        if plan.selects(event, piece.received_at, *(sessions if len(sessions) == 1 else ()))
    ]


def _remove_waiting(connection: Connection, trace: dict[Piece, Waiting], plan: Plan, names: Names) -> None:
    selected = {(event.agent, event.id) for event in _selected(trace, plan)}
    kept = {
        piece: [call for call in spans.calls if (call[0].agent, call[0].id) not in selected]
        for piece, spans in trace.items()
    }
    if not any(kept.values()):
        if selected or any(names.are_in(piece.body) for piece in trace):
            waiting_spans.remove(connection, trace)
        return
    for piece, calls in kept.items():
        if len(calls) < len(trace[piece].calls):  # The spans above them stay, as they place the others.
            body = Waiting(links=trace[piece].links, calls=calls).model_dump_json(exclude_none=True)
            since = piece.waiting_since if calls else None
            rest = piece._replace(id=f"{piece.id}-", body=body, size=len(body.encode()), waiting_since=since)
            waiting_spans.remove(connection, [piece])
            waiting_spans.add(connection, [rest])


def hand_on_summaries(connection: Connection, generation: int, *, examples: bool) -> None:
    """Those of the live generation. Any of their examples may quote a forgotten event beside its own."""
    summaries = replays.kept(connection, generations.live(connection).number)
    staying = {each.id for each in hypothesis_store.hypotheses(connection, generation)}
    for summary in summaries:
        summary["unchecked"] = [each for each in summary["unchecked"] if each in staying]
        summary["hypotheses"] = [
            each if examples else {**each, "examples": []}
            for each in summary["hypotheses"]
            if each["id"] in staying
        ]
    replays.keep(connection, generation, summaries)


def clear_outbox(app: Probanda) -> None:
    """If the last notice that was published is gone, only its time is kept, which serves as well."""
    if (topic := app.pipeline.backend.notices) is None:
        return
    with app.pipeline.database.write() as connection, app.reading(partial=True) as snapshot:
        published = outbox.read(connection, topic.name)
        if (last := published.last) and not notices.raised(*snapshot, [last.id]):
            outbox.save(connection, topic.name, published._replace(last=last._replace(id="")))
