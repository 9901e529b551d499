"""The report as one HTML file, which loads nothing and holds no path, command or session id."""

import base64
import hashlib
from collections.abc import Sequence

from markupsafe import Markup

from ...models.report import quotes_logs
from ...models.stats.rates import Rate, rate_in_words
from ...models.text.json_object import Json
from ...projections.queries.standings import fitting
from ..services.events.ingest import stored_notes
from ..wiring import Probanda
from .overview import agent_rows, hypothesis_rows, in_view, totals_of
from .render import STATIC, render
from .tools import FEW_CALLS, ranked_tools
from .trends import trends
from .view import Filters, Viewing

_MOST_CHARTS, _MOST_CONCERNS = 30, 10


def _joined(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _without_quotations(row: Json) -> Json:
    """A discovery's statement, words and rule name a command, a path or an error."""
    if not quotes_logs(row["id"]):
        return row
    unit, hit = "occasions", "showed this trouble"
    return row | {
        "statement": f"The recurring trouble {row['id']} keeps happening",
        "words": f"{unit} {hit}",
        "rateInWords": rate_in_words(Rate.model_validate(row["rate"]), unit, hit),
        "labels": {},
        "notes": [],
        "rules": [rule | {"text": "not shown, as it may quote the logs."} for rule in row["rules"]],
    }


def shareable_report(app: Probanda, concerns: Sequence[Json]) -> str:
    with app.reading() as snapshot:
        view = Viewing(snapshot, Filters(), app.now())
        found = [each for each in fitting(*snapshot, in_view(view)) if each.status != "archived"]
        agents = agent_rows(view)
        values: dict[str, object] = {
            "concerns": concerns[:_MOST_CONCERNS],
            "concern_count": len(concerns),
            "hypotheses": [*map(_without_quotations, hypothesis_rows(view, found))],
            "charts": {
                each.hypothesis.id: trends(view, each.hypothesis, each.revision)
                for each in found[:_MOST_CHARTS]
            },
            "tools": ranked_tools(view),
        }
    values["notes"] = stored_notes(app, name_files=False)
    style = _joined("vendor/uPlot.min.css", "page.css", "figures.css")
    licence = f"/*\n{_joined('vendor/uPlot.LICENSE.txt')}\n*/\n"
    script = licence + _joined("vendor/uPlot.iife.min.js", "charts.js")
    policy = f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; img-src data:"
    frame = {"style": Markup(style), "script": Markup(script), "policy": policy, "now": view.now}
    return render(
        "report", {**values, **frame, "agents": agents, "totals": totals_of(agents), "few_calls": FEW_CALLS}
    )
