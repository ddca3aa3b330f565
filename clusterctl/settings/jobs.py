"""The options that commands share, and the one record in which a command receives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from clusterctl.settings.features import Choosing, Weighting
from clusterctl.settings.options import Settings, column_list, option, parse_size
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling, Listing


@dataclass(frozen=True, kw_only=True)
class Applying(Settings):
    """Model"""

    model: str = option("", "A model file saved with -m.", positional=True)


@dataclass(frozen=True, kw_only=True)
class Reporting(Settings):
    """Writing"""

    output: str | None = option(
        None, "Write the report here, in the format of the extension.", short="-o", metavar="FILE"
    )
    json: bool = option(False, "Write the report as JSON.")


@dataclass(frozen=True, kw_only=True)
class Saving(Settings):
    """Writing"""

    save_model: str | None = option(None, "Save the model as JSON.", short="-m", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class Aligning(Settings):
    """Writing"""

    align_to: str | None = option(
        None,
        "Continue this saved model: keep its columns, scaling, settings and cluster numbers.",
        metavar="MODEL",
    )


@dataclass(frozen=True, kw_only=True)
class Grouping(Settings):
    """Features"""

    by: tuple[str, ...] = column_list("Fit each group of rows that share these columns by itself.")


@dataclass(frozen=True, kw_only=True)
class Summarising(Settings):
    """Writing"""

    summary: str | None = option(None, "Also write the summary as JSON.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class Plotting(Settings):
    """Writing"""

    plot: str | None = option(None, "Draw a picture: PNG, SVG or PDF.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class Running(Settings):
    """Running"""

    threads: int | None = option(
        None,
        "Threads to use. One per processor if left out.",
        metavar="N",
        at_least=1,
        at_most=1024,
    )
    quiet: bool = option(False, "Print only warnings and errors.", short="-q")


@dataclass(frozen=True, kw_only=True)
class Limiting(Settings):
    """Running"""

    memory_limit: int | None = option(
        None,
        "The most memory to use, as in 512M. Three quarters of the machine's if left out.",
        metavar="SIZE",
        parse=parse_size,
        above=0,
    )


@dataclass(frozen=True, kw_only=True)
class Distributing(Settings):
    """Running"""

    scheduler: str | None = option(
        None, "Run on a Dask cluster: tcp://HOST:PORT, or local to start one.", metavar="ADDRESS"
    )


@dataclass(frozen=True, kw_only=True)
class Options:
    """Every shared option. Those that a command does not offer keep their defaults."""

    applying: Applying = Applying()
    reading: Reading = Reading()
    choosing: Choosing = Choosing()
    weighting: Weighting = Weighting()
    grouping: Grouping = Grouping()
    labelling: Labelling = Labelling()
    reporting: Reporting = Reporting()
    saving: Saving = Saving()
    aligning: Aligning = Aligning()
    summarising: Summarising = Summarising()
    plotting: Plotting = Plotting()
    limiting: Limiting = Limiting()
    distributing: Distributing = Distributing()
    given: frozenset[str] = frozenset()  # the names of all settings that were typed
    previous: Any = None  # the saved model whose features and scaling a fit takes over
    inputs: Mapping[str, str] = field(default_factory=dict)  # every path that is read, by option
    outputs: Mapping[str, str] = field(default_factory=dict)  # and every one that is written


# What a command offers if it labels the rows that it fits, reports on them, or applies a model.
FITTING = (
    Reading,
    Choosing,
    Grouping,
    Labelling,
    Listing,
    Summarising,
    Plotting,
    Running,
    Limiting,
)
REPORTING = (Reading, Choosing, Reporting, Plotting, Running, Limiting)
APPLYING = (Applying, Reading, Labelling, Summarising, Plotting, Running, Limiting, Distributing)
