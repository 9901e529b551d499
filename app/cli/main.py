"""The `probanda` command."""


def main() -> None:
    from .commands import run

    run()
