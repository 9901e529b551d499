"""How a Python name can be called, as text that one release records and a later one compares."""

import inspect
from contextlib import suppress


def parameters_of(function):
    """As in a `def`, with `=` after an optional one and `*` before one that must be named."""
    spelled = []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            spelled.append("*=" if each.kind is each.VAR_POSITIONAL else "**=")
        else:
            named, optional = each.kind is each.KEYWORD_ONLY, each.default is not each.empty
            spelled.append("*" * named + each.name + "=" * optional)
    return spelled


def signatures_of(thing):
    """Of the thing itself, under "", and of each public member that Probanda gives a class."""
    found = {}
    if hasattr(thing, "model_fields"):  # A model has no true signature before its first use.
        found[""] = [f"*{name}" + "=" * (not each.is_required()) for name, each in thing.model_fields.items()]
    elif inspect.isfunction(thing) or inspect.isclass(thing):
        with suppress(ValueError):  # An exception has no signature.
            found[""] = parameters_of(thing)
    for owner in thing.__mro__ if inspect.isclass(thing) else ():
        if owner.__module__.startswith("probanda"):
            for name in (name for name in vars(owner) if not name.startswith(("_", "model_"))):
                member = inspect.getattr_static(thing, name)
                found[name] = parameters_of(member) if inspect.isfunction(member) else []
    return found


def still_accepts(old, new):
    """Whether every call that fitted the old parameters fits the new."""

    def positional(parameters):
        return [each.rstrip("=") for each in parameters if not each.startswith("*")]

    def required(parameters):
        return {each.lstrip("*") for each in parameters if not each.endswith("=")}

    def names(parameters):
        return {each.strip("*=") or each for each in parameters}

    in_order = positional(new)[: len(positional(old))] == positional(old)
    return in_order and names(old) <= names(new) and required(new) <= required(old)
