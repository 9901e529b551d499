"""The flags that state a hypothesis's terms, for `add`, `review` and `backtest`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

from typer import Option

from ...models.errors import BadInput
from ...models.hypotheses.hypothesis import Decide
from ...models.hypotheses.proposals import Proposal, proposal_from
from ...models.probes.base import Polarity
from ...models.text.inline import inline_value
from . import completion
from .options import pairs

Command = Callable[..., None]


def _term(description: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=description, rich_help_panel="Terms", **more)


def _one_of(words: Any, description: str) -> Any:
    """It stays text, so that a wrong word gets the same message here as in a file."""
    return _term(description, autocompletion=lambda: [*get_args(words)])


@dataclass(frozen=True)
class TermFlags:
    kind: Annotated[
        str | None, _term("The probe. `probanda probes` lists them.", autocompletion=completion.probe_kinds)
    ] = None
    statement: Annotated[str | None, _term("What the agent claims.")] = None
    prediction: Annotated[str | None, _term("What the calls should show if it is true.")] = None
    agent: Annotated[
        str | None,
        _term("The agent that it is about. Without one, the fleet.", autocompletion=completion.agents),
    ] = None
    parameters: Annotated[
        list[str] | None, _term("A parameter of the probe.", "--set", metavar="NAME=VALUE")
    ] = None
    labels: Annotated[
        list[str] | None, _term("Only events with this label.", "--label", metavar="NAME=VALUE")
    ] = None
    threshold: Annotated[int | None, _term("How much evidence makes a finding (5).")] = None
    polarity: Annotated[str | None, _one_of(Polarity, "violation-refutes or violation-supports.")] = None
    decide: Annotated[
        str | None,
        _one_of(Decide, "What makes a finding: count, rate (clear of its bound) or never (one violation)."),
    ] = None
    bound: Annotated[float | None, _term("The rate to compare with, from 0 to 1.")] = None
    since: Annotated[str | None, _term("all, a span such as 7d, a date or a time.")] = None
    main_session_only: Annotated[
        bool | None, _term("Whether to leave subagents out (yes).", "--main-session-only/--all-depths")
    ] = None
    source: Annotated[str | None, _term("Who says so. By default, you.")] = None

    def proposal(self, **changes: Any) -> Proposal:
        fields = asdict(self) | changes
        probe = {name: _parameter(value) for name, value in pairs("--set", fields.pop("parameters")).items()}
        if "mainSessionOnly" in probe:
            fields["main_session_only"] = probe.pop("mainSessionOnly")
        probe |= {name: value for name in ("kind", "polarity") if (value := fields.pop(name)) is not None}
        labels = pairs("--label", fields["labels"]) or None
        return proposal_from({**fields, "probe": probe, "labels": labels})


def _parameter(value: str) -> object:
    """Lists and tables are TOML or JSON. The rest stays text, which the probe reads by its own types."""
    if value == "null" or value.startswith(("{", "[")):
        try:
            return inline_value(value)
        except BadInput as error:
            raise BadInput(f"--set: {error}") from None
    return value


def with_terms(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Typer sees each flag as a parameter of the command, which gets them together as `terms`."""
    flags = {name: each for name, each in signature(TermFlags).parameters.items() if name not in without}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            terms = TermFlags(**{name: given.pop(name) for name in flags})
            command(terms=terms, **given)

        own = [each for name, each in signature(command).parameters.items() if name != "terms"]
        shown = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own, *flags.values())]
        vars(gathered)["__signature__"] = Signature(shown)
        return gathered

    return decorate
