"""self-test.json: the hypotheses of dsh-agent-self-test, with their evidence."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import ValidationError

from ...models.errors import BadInput, describe
from ...models.hypotheses.hypothesis import Origin, Terms
from ...models.hypotheses.import_plans import Foreign
from ...models.hypotheses.imports import Copy, Piece
from ...models.hypotheses.proposals import Defaults, new_terms, proposal_from
from ...models.probes.registry import KINDS
from ..fields import as_list, as_record, as_text
from ..reader import Found, Record, time_in
from .base import Belonging, PluginReader
from .evidence import piece_of, storable_facts

_NO_PREDICTION = "None was recorded."
_SOURCE = "dsh-agent-self-test"


class SelfTestReader(PluginReader):
    format: ClassVar[str] = "dsh-self-test"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        """A file for `probanda add` may have a list of this name too, but no status or evidence."""
        entries = record.get("hypotheses")
        return entries == [] or any(
            "probe" in entry and ("status" in entry or "evidence" in entry)
            for entry in map(as_record, as_list(entries))
        )

    def read(self, record: Record) -> Iterable[Found]:
        """Keeps every hypothesis and piece that it can, and then names the rest."""
        if not isinstance(record.get("hypotheses"), list):
            raise BadInput("hypotheses: expected a list")
        faults: list[str] = []
        seen: set[tuple[str, int]] = set()
        for number, entry in enumerate(map(as_record, record["hypotheses"]), 1):
            where = f"hypothesis {as_text(entry.get('id'))[:60] or number}"
            try:
                copy = self._copy(entry)
                if (identity := (copy.origin.id, copy.origin.created_at)) in seen:
                    raise BadInput("id: an earlier hypothesis has it too")
            except (BadInput, ValidationError) as error:
                faults.append(f"{where}: {describe(error) if isinstance(error, ValidationError) else error}")
                continue
            seen.add(identity)
            pieces = self._pieces(entry.get("evidence"), copy, where, faults)
            self.belongings.append(Belonging(self.agent, Foreign(copy, pieces)))
        if faults:
            raise BadInput("; ".join(faults))
        return ()

    def _copy(self, entry: Record) -> Copy:
        probe, unused = _split(as_record(entry.get("probe")))
        created_at = 0 if entry.get("createdAt") is None else time_in(entry, "createdAt", self.now)
        origin = {
            "agent": self.agent,
            "id": entry.get("id"),
            "status": entry.get("status", "active"),
            "created_at": created_at,
            "updated_at": created_at
            if entry.get("updatedAt") is None
            else time_in(entry, "updatedAt", self.now),
            "note": entry.get("note"),
            "resolution": entry.get("resolution"),
            "unused_parameters": storable_facts(unused),
        }
        source = as_text(entry.get("source")) or _SOURCE
        return Copy(origin=Origin.model_validate(origin), source=source, terms=self._terms(entry, probe))

    def _terms(self, entry: Record, probe: Record) -> Terms:
        threshold = entry.get("threshold")
        if isinstance(threshold, int | float) and abs(threshold) < 2**31:  # The plugin took any number.
            threshold = max(1, math.ceil(threshold))
        proposal = {
            "statement": entry.get("statement"),
            "prediction": as_text(entry.get("prediction")).strip() or _NO_PREDICTION,
            "probe": probe,
            "threshold": threshold,
            "agent": self.agent,
            "since": "all",
        }
        return new_terms(proposal_from(proposal), Defaults(), self.now)

    def _pieces(self, evidence: Any, copy: Copy, where: str, faults: list[str]) -> list[Piece]:
        if evidence and not as_list(evidence):
            faults.append(f"{where}: evidence: expected a list")
            return []
        pieces: list[Piece] = []
        for number, record in enumerate(as_list(evidence), 1):
            try:
                if not as_record(record):
                    raise BadInput("expected an object with a time and a detail")
                pieces.append(piece_of(as_record(record), copy.terms.kind, copy.origin.created_at, self.now))
            except BadInput as error:
                faults.append(f"{where}, evidence {number}: {error}")
        return pieces


def _split(probe: Record) -> tuple[Record, Record]:
    """The plugin stored any parameter with any probe, and passed by those that its kind does not have."""
    kind = KINDS.get(as_text(probe.get("kind")))
    known = {"kind", "polarity", *(field.alias for field in (kind.model_fields.values() if kind else ()))}
    given = {name: value for name, value in probe.items() if value not in (None, "")}
    return (
        {name: value for name, value in given.items() if name in known},
        {name: value for name, value in given.items() if name not in known},
    )
