"""A review form that comes back after another review: its edits are laid over the terms of today."""

from collections.abc import Mapping

from ...models.hypotheses.hypothesis import Hypothesis, Terms
from ...models.text.json_object import Json
from .terms import edits_in, fields_of
from .view import Viewing


def _version_in(form: Mapping[str, str], hypothesis: Hypothesis) -> int:
    versions = {str(each): each for each in range(1, hypothesis.version)}
    return versions.get(form.get("version", ""), hypothesis.version)


def _terms_shown(view: Viewing, hypothesis: Hypothesis, version: int) -> Terms:
    """A review names the revision that it found."""
    number = next((each.revision for each in hypothesis.reviews[version - 1 :]), None)
    terms = next((each.terms for each in hypothesis.revisions if each.number == number), hypothesis.terms)
    return terms if not view.bound or view.covers(terms) else hypothesis.terms


def returned_form(view: Viewing, hypothesis: Hypothesis, form: Mapping[str, str]) -> Json:
    """The fields to show again, and under `race` whatever happened since the form was drawn."""
    version = _version_in(form, hypothesis)
    shown = _terms_shown(view, hypothesis, version)
    before, now, edits = fields_of(shown), fields_of(hypothesis.terms), edits_in(form, shown)
    fields = now | edits
    if hypothesis.stage != "active" and form.get("action") == "confirm" and form.get("rule", "").strip():
        fields["action"] = "rule"  # It is too late to confirm, and not to add the rule.
    changes = [
        {"field": name.rpartition(f"{shown.kind}.")[2], "theirs": now.get(name, ""), "yours": edits.get(name)}
        for name in now | before
        if now.get(name, "") != before.get(name, "")
    ]
    missed = hypothesis.reviews[version - 1 :]
    return {"form": fields, "race": {"review": missed[-1], "changes": changes} if missed else None}
