"""Studies beyond the present one: imported from other tools, finished here, or anywhere in the store."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...models.errors import NotFound, ProbandaError
from ...models.events import Event
from ...models.experiments.display import as_text
from ...models.experiments.records import Direction, Result, Study
from ...models.experiments.steps import from_events, result_event, start_event
from ...models.experiments.summary import history, summarise
from ...models.experiments.verdicts import figure, ranked
from ...models.text.json_object import Json
from ...sources.experiment_logs import read_studies
from ...workspace.study import StudyFolder
from .bench import Bench, login
from .delivery import by_agent
from .stores import send

if TYPE_CHECKING:
    from ..wiring import Probanda

Studies = list[tuple[Study, list[Result]]]


def import_file(bench: Bench, path: Path, direction: Direction | None) -> list[Json]:
    """It needs no repository, and writes to none. `stored` is false if the store was unreachable."""
    own = StudyFolder(path.parent)
    if path.name == own.log.name and path.is_file() and (study := own.study()):
        results, damaged = own.results()
        studies: Studies = [(study, results)]
        bench.warn(*damaged)
    else:
        studies = read_studies(path, bench.agent or login(), bench.now(), direction, bench.warnings)
    events: list[Event] = []
    for study, results in studies:
        events += [start_event(study), *(result_event(study, result) for result in results)]
    stored = True
    try:
        for batch in by_agent(events):
            send(bench, batch, patient=True)
    except (ProbandaError, OSError) as error:
        stored = False
        bench.warn(
            f"Read, but not stored; import it again when the store is back: {str(error) or 'no answer'}"
        )
    for study, results in studies:
        if (top := ranked(study, results)[:1]) and not top[0].kept:
            value = figure(top[0].value or 0, study.unit)
            bench.warn(
                f'"{study.name}": run {top[0].index} has {value}, but was discarded, so it is not the best.'
            )
    return [summarise(*each) | {"stored": stored} for each in studies]


def local_studies(bench: Bench) -> Studies:
    folders = (*bench.folder.finished(), bench.folder)
    found = [(study, folder.results()[0]) for folder in folders if (study := folder.study())]
    return sorted(found, key=lambda each: each[0].started)


def stored_studies(app: "Probanda", starting: str = "") -> Studies:
    from ...projections import experiment_log  # Commands on a workspace do not pay for the store's imports.

    with app.reading() as snapshot:
        ids = [each for each in experiment_log.studies(*snapshot) if each.startswith(starting)]
        return [from_events(experiment_log.steps(*snapshot, each)) for each in ids]


def listing(studies: Studies) -> list[Json]:
    return [summarise(study, results) | {"agent": study.agent} for study, results in studies]


def status_of(studies: Studies, wanted: str, form: str) -> Json:
    matches = [each for each in studies if each[0].id.startswith(wanted)]
    if len(matches) != 1:
        raise NotFound(
            f"{len(matches)} studies have an id that starts with {wanted[:80]!r}; see `probanda "
            "experiment list`"
        )
    status = summarise(*matches[0]) | {"history": history(*matches[0])}
    return status | {"text": as_text(status, form)}
