"""Keeps a repository's checks as live hypotheses, each tied to its rule's line."""

from collections import defaultdict
from pathlib import Path

from ....models import limits
from ....models.hypotheses.hypothesis import Hypothesis, RuleLine
from ....models.hypotheses.proposals import Proposal
from ....models.text.json import storable
from ....projections import hypothesis_store
from ...wiring import Probanda
from ..hypotheses import lifecycle
from ..hypotheses.applying import apply
from .dates import Written
from .results import Audit, id_prefix, proposal_for

_REMOVED = "Its rule was removed or silenced."


def keep(app: Probanda, audit: Audit) -> dict[str, list[str]]:
    """The ids by what happened to them: added, revised, moved, unchanged, restored or ended."""
    app.pipeline.fold_decisions()
    stored = _kept(app, audit)
    wanted = _proposals(audit, stored)
    changes: defaultdict[str, list[str]] = defaultdict(list)
    for reply in apply(app, list(wanted.values())) if wanted else ():
        name, change = reply["id"], reply["change"]
        if reply["status"] == "archived" and stored[name].reviews[-1].resolution == _REMOVED:
            lifecycle.review(app, name, "refine", changes=Proposal(since=wanted[name].since), by="audit")
            change = "restored"
        changes[change].append(name)
    for name in _ended(audit, stored):
        lifecycle.review(app, name, "archive", resolution=_REMOVED, by="audit")
        changes["ended"].append(name)
    return dict(changes)


def is_out_of_date(app: Probanda, audit: Audit) -> bool:
    """Whether a kept check outlives its rule, or points at another line."""
    stored = _kept(app, audit)
    wanted = _proposals(audit, stored)
    lines = ((stored[name].rule_line, wanted[name].rule_line) for name in wanted.keys() & stored.keys())
    moved = (old != new for old, new in lines if old and Path(old.file).is_relative_to(audit.book.root))
    return bool(_ended(audit, stored)) or (audit.book.is_whole and any(moved))


def _kept(app: Probanda, audit: Audit) -> dict[str, Hypothesis]:
    with app.reading() as snapshot:
        stored = hypothesis_store.hypotheses(*snapshot)
    return {each.id: each for each in stored if each.id.startswith(id_prefix(audit.sessions))}


def _proposals(audit: Audit, stored: dict[str, Hypothesis]) -> dict[str, Proposal]:
    labels = None if audit.sessions.any_project else {"project": audit.sessions.project}
    proposals: dict[str, Proposal] = {}
    for result in audit.results:
        name, entry, written = result.id, result.entry, result.written
        if name is None or written is None or name in proposals:
            continue
        old = stored.get(name)
        if old and old.stage != "archived" and written.source != "given":
            written = Written(old.terms.since, "given")  # Saving or committing the file must not restart it.
        line = RuleLine(
            file=storable(str(audit.book.root / entry.file)),
            line=entry.line,
            text=entry.text[: limits.MAX_PROSE_CHARS],
        )
        place = {"id": name, "labels": labels, "rule_line": line}
        proposals[name] = proposal_for(entry, written).model_copy(update=place)
    return proposals


def _ended(audit: Audit, stored: dict[str, Hypothesis]) -> list[str]:
    """A file that was not read this time keeps its checks, for as long as it exists."""
    current, read = {result.id for result in audit.results}, {str(file.path) for file in audit.book.files}
    return [
        name
        for name, each in stored.items()
        if name not in current and each.stage != "archived" and each.rule_line
        if each.rule_line.file in read or not Path(each.rule_line.file).exists()
    ]
