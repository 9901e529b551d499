"""Moving from the DSH plugins: logs what their files hold beside events, and says what became of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ....models.decisions import Decision, EvidenceImported
from ....models.errors import ProbandaError
from ....models.forgetting.forgotten import origin_key
from ....models.hypotheses import import_plans as plans
from ....models.hypotheses.hypothesis import Hypothesis
from ....models.hypotheses.import_plans import Foreign
from ....models.hypotheses.imports import ImportedReadout, counts_for, imported_revision, reviewed_here
from ....models.reflection import reminders as reflection_rules
from ....models.text.wording import counted
from ....projections import evidence, hypothesis_store, reflections
from ....projections.decisions import logged_ids
from ....sources.dsh_plugins.base import Belonging, ReflectionState
from ....sources.dsh_plugins.heartbeats import HeartbeatReader
from ....sources.formats import READERS
from ....sources.importer import FileReport
from ....sources.outcomes import JudgesOutput
from ....sources.reader import Reader
from ....streams.reminders import zone_named
from ....workspace.rules_file import RulesFile
from ...wiring import Probanda
from ..hypotheses.descriptions import Json
from ..notices import reflection

OLD_RULES = "dsh-rules"
_BATCH = 500


@dataclass
class Moved:
    """What was new in this run."""

    hypotheses: int = 0
    updated: int = 0
    evidence: int = 0
    assumed: int = 0
    unknown: int = 0
    readouts: int = 0
    reflections: int = 0
    known: int = 0
    """What the store had already, of any of these kinds."""
    notes: list[str] = field(default_factory=list[str])

    def added_to(self, reply: Json) -> Json:
        """An import's reply. `accepted` and `duplicates` count these as they count events."""
        counts = {name: count for name, count in asdict(self).items() if name not in ("known", "notes")}
        new = self.hypotheses + self.updated + self.evidence + self.readouts + self.reflections
        if not new and not self.known and not self.notes:
            return reply
        return {
            **reply,
            "accepted": reply["accepted"] + new,
            "duplicates": reply["duplicates"] + self.known,
            "moved": {**counts, "notes": [*([self._summary()] if new else []), *self.notes]},
        }

    def _summary(self) -> str:
        verdicts = f" ({self.assumed:,} verdicts assumed, {self.unknown:,} unknown)"
        parts = (
            (self.hypotheses, "hypotheses"),
            (self.updated, "newer copies of hypotheses"),
            (self.evidence, f"pieces of evidence{verdicts}"),
            (self.readouts, "ask readouts"),
            (self.reflections, "reflection state"),
        )
        return f"From the DSH plugins: {', '.join(f'{count:,} {what}' for count, what in parts if count)}."


def readers(app: Probanda) -> dict[str, type[Reader]]:
    """The readers, as the configuration has them."""
    found = {**READERS, HeartbeatReader.format: HeartbeatReader.marked(app.config.heartbeats)}
    if "failure_output" in app.config.outcomes.model_fields_set:
        for name, reader in READERS.items():
            if issubclass(reader, JudgesOutput):
                found[name] = type(reader.__name__, (reader,), {"outcomes": app.config.outcomes})
    return found


def find_old_rules(app: Probanda, files: list[FileReport]) -> Moved:
    """Corrects the report on each instruction file that holds the plugin's block. It needs no import."""
    names, moved = {"AGENTS.md", Path(app.config.rules.file).name}, Moved()
    for index, file in enumerate(files):
        if file.skipped and (path := Path(file.path)).name in names:
            try:
                lines = RulesFile(path.parent, path.name).old_rules()
            except ProbandaError:
                continue
            if lines is not None:
                files[index] = replace(file, format=OLD_RULES, skipped=None)
                moved.notes.append(
                    f"{file.path}: the plugin's block, with {counted(len(lines), 'line')} of rules, "
                    "stays where it is, and none of it will be written again."
                )
    return moved


def bring(app: Probanda, belongings: Sequence[Belonging], moved: Moved) -> None:
    """Returns once they are durable and visible."""
    if not belongings:
        return
    # No worker may be storing an ask while its readout is folded, so call this before publishing events.
    app.pipeline.settle(progress=app.progress)
    now, gone = app.now(), app.pipeline.forgotten()
    readouts = [
        plans.readout_decision(agent, item, now)
        for agent, item in belongings
        if isinstance(item, ImportedReadout)
    ]
    moved.readouts += len(_log_new(app, readouts, moved))
    with app.reading() as snapshot:
        store = {each.id: each for each in hypothesis_store.hypotheses(*snapshot)}
    foreign = [item for _, item in belongings if isinstance(item, Foreign)]
    foreign = [each for each in foreign if origin_key(each.copy.origin) not in gone.keys]
    revisions: set[str] = set()
    # A folder may hold backups too. The oldest goes first, as it would have come first.
    for done, each in enumerate(sorted(foreign, key=lambda each: each.copy.origin.updated_at)):
        app.progress("Importing hypotheses", done, len(foreign))
        hypothesis = _bring_hypothesis(app, each, store, moved)
        store[hypothesis.id] = hypothesis
        revisions.update(revision.key for revision in hypothesis.revisions)
    if revisions:
        app.pipeline.settle(None, revisions, app.progress)
    for agent, item in belongings:
        if isinstance(item, ReflectionState) and not gone.covers_agent(agent):
            _bring_reflection(app, agent, item, moved)


def _log_new(app: Probanda, decisions: Sequence[Decision], moved: Moved) -> list[Decision]:
    with app.reading() as snapshot:
        logged = logged_ids(*snapshot, [each.id for each in decisions])
    gone = app.pipeline.forgotten()
    logged |= {each.id for each in decisions if gone.covers_decision(each)}
    new = list({each.id: each for each in decisions if each.id not in logged}.values())
    for start in range(0, len(new), _BATCH):
        app.progress("Importing", start, len(new))
        app.pipeline.decide(new[start : start + _BATCH])
    moved.known += len(decisions) - len(new)
    return new


def _bring_hypothesis(
    app: Probanda, foreign: Foreign, store: dict[str, Hypothesis], moved: Moved
) -> Hypothesis:
    name, now = plans.name_for(foreign.copy, store), app.now()
    old = store.get(name)
    if old and plans.is_outdated(foreign, old):
        moved.known += 1 + len(foreign.pieces)
        return old
    with app.reading() as snapshot:
        stored = evidence.imported_ids(*snapshot, imported_revision(old).key) if old else set[str]()
    if copy := plans.copy_decision(name, foreign, old, stored, now):
        app.pipeline.decide([copy])
    moved.hypotheses += old is None
    moved.updated += bool(old and copy)
    moved.known += copy is None
    new = _log_new(app, plans.evidence_decisions(name, foreign, now), moved)
    with app.reading() as snapshot:
        hypothesis = hypothesis_store.hypotheses_starting(*snapshot, name)[0]
    pieces = [each.piece for each in new if isinstance(each, EvidenceImported)]
    moved.evidence += len(pieces)
    moved.assumed += sum(piece.assumed for piece in pieces)
    moved.unknown += sum(piece.verdict is None for piece in pieces)
    if old is None and name != foreign.copy.origin.id:
        moved.notes.append(f"The id {foreign.copy.origin.id} was taken, so that hypothesis is now {name}.")
    if (copy or pieces) and reviewed_here(hypothesis):
        late = sum(
            bool(each.verdict) and not counts_for(imported_revision(hypothesis), each) for each in pieces
        )
        moved.notes.append(
            f"{name} has been reviewed here, so it keeps its terms and status. "
            f"Stored and not counted: {counted(late, 'piece')} from after its import."
        )
    return hypothesis


def _bring_reflection(app: Probanda, agent: str, state: ReflectionState, moved: Moved) -> None:
    before = reflection.get(app, agent)
    reflection.import_state(app, agent, last_date=state.last_date, count=state.sent)
    with app.reading() as snapshot:
        stored = reflections.state_of(*snapshot, agent)
        more = state.sent - (stored.count - reflections.reminders_sent(*snapshot, agent))
    if more > 0 and stored.schedule:  # The plugin has sent more since the first import.
        zone = zone_named(stored.schedule.time_zone)
        newer = reflection_rules.imported(agent, stored.schedule, app.now(), zone, state.last_date, more)
        app.pipeline.decide([newer.model_copy(update={"id": f"{newer.id}:{state.sent}"})])
    after = reflection.get(app, agent)
    changed = any(before[name] != after[name] for name in ("installed", "lastDate", "count"))
    moved.reflections += changed
    moved.known += not changed
    if not before["installed"]:
        moved.notes.append(
            f"The daily reflection of {agent} is at {after['hour']:02}:{after['minute']:02} "
            f"{after['timeZone']}, "
            "as the plugin's file holds no time. `probanda reflection set` changes it."
        )
