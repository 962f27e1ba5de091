"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

RUNS = Path("runs")


def count(text: str) -> int:
    """A whole number, which may be written 1e6 or 1,000,000."""
    value = float(text.replace(",", "")) if re.fullmatch(r"\d{1,3}(,\d{3})+|[^,]+", text) else 0.5
    if not value.is_integer():
        raise ValueError(text)
    return int(value)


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
Trips = Annotated[str | None, Option(metavar="FILE", help="A network's demand, as TNTP or CSV.")]
Source = Annotated[str | None, Option(metavar="NODE", help="Where a network's one trip starts.")]
Target = Annotated[str | None, Option(metavar="NODE", help="Where it ends.")]
TollWeight = Annotated[float | None, Option(help="The cost of a unit of a TNTP link's toll.")]
DistanceWeight = Annotated[float | None, Option(help="The cost of a unit of its length.")]
Epsilon = Annotated[float, Option(help="Stop when the two bounds are within this share.")]
MaxSteps = Annotated[
    int | None, Option(parser=count, metavar="N", help="The work limit; by default some seconds' worth.")
]
