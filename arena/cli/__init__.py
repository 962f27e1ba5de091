"""The `arena` command. Its modules import the library only inside a command, which keeps `--help` quick."""

import io
import sys

import typer

from arena.cli import matches, results, solving

app = typer.Typer(
    help="Learning agents play repeated games.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (
    matches.play,
    matches.run,
    matches.tournament,
    matches.experts,
    solving.solve,
    solving.flow,
    solving.lp,
):
    app.command()(_command)
app.command()(results.report)
app.command()(results.replay)
app.command("list")(results.catalogue)


def main() -> None:
    """Exits with 2 on bad input; 1 on a system error, a failed match or a replay that differs; 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be in a script that the terminal lacks
    try:
        app(prog_name="arena")
    except (ValueError, OSError) as error:
        from arena.core.errors import InputError
        from arena.reports.text import printable

        if not isinstance(error, InputError | OSError):
            raise
        print(f"arena: {printable(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
