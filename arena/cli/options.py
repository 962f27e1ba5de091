"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

RUNS = Path("runs")


def count(text: str) -> int:
    """A whole number, which may be written 1e6 or 1,000,000."""
    value = float(text.replace(",", "")) if re.fullmatch(r"\d{1,3}(,\d{3})+|[^,]+", text) else 0.5
    if not value.is_integer():
        raise ValueError(text)
    return int(value)


def traced(trace: bool, rounds: str | None) -> Any:
    """What --trace and --trace-rounds ask for, as the library takes it, or None."""
    if not trace and rounds is None:
        return None
    from arena.answers.trace import FIRST_ROUNDS
    from arena.core.errors import InputError

    if rounds is None or rounds == "all":
        return rounds or FIRST_ROUNDS
    found = re.fullmatch(r"(?:([1-9]\d{0,15})-)?([1-9]\d{0,15})", rounds)
    if not found or int(found[1] or 1) > int(found[2]):
        raise InputError(f"a trace takes a number such as 50, a range such as 90-100, or all, not {rounds!r}")
    return range(int(found[1] or 1), int(found[2]) + 1)


Trace = Annotated[bool, Option("--trace", help="Also show the first 20 rounds, one by one.")]
TraceRounds = Annotated[str | None, Option(metavar="N|A-B|all", help="Trace the first N rounds, A to B, or all.")]
Json = Annotated[bool, Option("--json", help="Print the summary as one JSON object, and nothing else.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new folder for the tables and the report.")]
Save = Annotated[bool, Option(help="Without --out, save in a new folder under runs/.")]
Rounds = Annotated[int | None, Option(parser=count, metavar="N", help="Rounds in a match.")]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes every draw. By default one is drawn and recorded.")]
Mode = Annotated[str, Option(metavar="sampled|mixed", help="Draw actions, or let the strategies meet directly.")]
Feedback = Annotated[str, Option(metavar="full|links|bandit", help="What agents see of their losses.")]
Log = Annotated[str, Option(metavar="auto|all|N", help="Log about 1,000 rounds, all, or every Nth.")]
Noise = Annotated[float, Option(help="The chance that a drawn action is replaced by a random one.")]
Loss = Annotated[bool, Option("--loss", help="The file holds the row player's losses, not payoffs.")]
Plugins = Annotated[
    list[Path] | None, Option(metavar="FILE.py", help="Run this file, and register its agents and games.")
]
Jobs = Annotated[int, Option(metavar="N", help="Worker processes; -1 for one a processor.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Trips = Annotated[
    str | None, Option(metavar="FILE", help="A network's demand, as TNTP, or as a long or wide CSV table.")
]
Source = Annotated[str | None, Option(metavar="NODE", help="Where a network's one trip starts.")]
Target = Annotated[str | None, Option(metavar="NODE", help="Where it ends.")]
Demand = Annotated[float | None, Option(metavar="N", help="How many make that trip.")]
TollWeight = Annotated[float | None, Option(help="The time that a unit of a TNTP or GMNS toll is worth.")]
DistanceWeight = Annotated[float | None, Option(help="The cost of a unit of a TNTP link's length.")]
Epsilon = Annotated[float, Option(help="Stop when the two bounds are within this share.")]
MaxSteps = Annotated[
    int | None, Option(parser=count, metavar="N", help="The work limit; by default some seconds' worth.")
]
