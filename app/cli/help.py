"""The help page: what each option takes, in plain words, and examples that can be copied whole."""

from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from .output import say, text

_TAKES = {"str": "TEXT", "int": "N", "float": "NUMBER", "path": "PATH"}


class Explained(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)
        _show_examples(ctx)


class ExplainedGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)
        _show_examples(ctx)


def explained(commands: typer.Typer) -> typer.Typer:
    """Gives this help page to all of its commands, at any depth."""
    for command in commands.registered_commands:
        command.cls = command.cls if command.cls and issubclass(command.cls, Explained) else Explained
    for group in commands.registered_groups:
        if group.typer_instance is not None:
            group.cls = ExplainedGroup
            explained(group.typer_instance)
    return commands


def _name_values(command: TyperCommand | TyperGroup, context: Any) -> None:
    """Typer would show Python's types, such as `<bool>` beside a flag that takes no value."""
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperArgument):
            parameter.display_type_rich = lambda ctx: None  # Its name says it.
        elif isinstance(parameter, TyperOption) and parameter.metavar is None:
            takes = parameter.display_type(context).strip("<>").removesuffix(" range")
            takes = takes.removeprefix("list[").removesuffix("]")
            parameter.metavar = "" if parameter.is_flag else _TAKES.get(takes, takes)


def _show_examples(context: Any) -> None:
    """A group shows its commands' first ones. Outside Typer's boxes, no line is broken."""
    from .examples import EXAMPLES

    name = context.command_path.partition(" ")[2]
    lines = EXAMPLES.get(name) or [own[0] for each, own in EXAMPLES.items() if each.startswith(f"{name} ")]
    say(text(" Examples" if len(lines) > 1 else " Example", "bold"))
    for line in lines:
        say(text(f"   {line}", "cyan"))
