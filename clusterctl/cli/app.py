"""The Typer application.

Typer has no option groups, but it reads a command through `inspect.signature`, so each command is
shown to it as a flat signature in which None means "not typed".
"""

import inspect
import signal
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, get_args

import typer

from clusterctl.cli.command import Command, Parameter, command_names, load_command
from clusterctl.cli.signals import die_of
from clusterctl.settings.options import choices, flag

ABOUT = "Cluster CSV and Parquet files, as they are."
EXAMPLES = (
    "clusterctl segment data.csv -o labelled.csv -m model.json --report report.html",
    "clusterctl select-k --criterion bic data.csv",
    "clusterctl predict model.json new.csv",
)
TASKS = {
    "Start here": ("segment", "select-k"),
    "Cluster with one method": (
        *("kmeans", "fit-gmm", "hdbscan", "dbscan", "leiden", "dendrogram", "lvq"),
    ),
    "Understand clusters": ("profile", "evaluate", "compare"),
    "Use a saved model": ("predict", "proba", "score", "impute", "sample", "inspect", "name"),
    "Set up": ("warmup",),
}
HEADINGS_LAST = ("Reading", "Features", "Writing", "Running")


def build_app(first_word: Sequence[str] = ()) -> typer.Typer:
    """The application. If the first word names a command, that command alone is loaded."""
    app = typer.Typer(
        cls=_CommandsByTask,
        help=ABOUT,
        epilog=_epilog(EXAMPLES),
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    names = command_names()
    for command in map(load_command, [word for word in first_word if word in names] or names):
        app.command(
            command.name,
            help="\n\n".join(command.paragraphs),
            short_help=command.paragraphs[0],
            epilog=_epilog(command.examples),
            cls=_GroupedHelp,
        )(_flattened(command))
    return app


class _CommandsByTask(typer.core.TyperGroup):
    """Plain help with a heading for each kind of command."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, names in TASKS.items():
            shown = [name for name in names if name in self.commands]
            with formatter.section(task):
                width = max(map(len, self.commands))
                formatter.write_dl([(n.ljust(width), self.commands[n].short_help) for n in shown])


class _GroupedHelp(typer.core.TyperCommand):
    """Plain help with a heading for each group of options."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or "Running"
                groups.setdefault(heading, []).append((record[0].removesuffix(" <str>"), record[1]))
        for heading in sorted(groups, key=heading_order):
            with formatter.section(heading):
                formatter.write_dl(groups[heading])


def heading_order(heading: str) -> int:
    """Arguments, then a command's own options, then the shared ones."""
    if heading in HEADINGS_LAST:
        return 1 + HEADINGS_LAST.index(heading)
    return -1 if heading == "Arguments" else 0


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"clusterctl {version('clusterctl')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """The options that stand before a command."""


def _epilog(examples: Sequence[str]) -> str:
    return "\n  ".join(["\b\nExamples:", *examples])  # \b keeps the lines as they are


def _flattened(command: Command) -> Callable[..., None]:
    def run(**values: Any) -> None:
        typed = {k: v for k, v in values.items() if v is not None and v is not False and v != []}
        try:
            command.run(typed)
        except BrokenPipeError:  # here, before Typer turns it into status 1
            die_of(signal.SIGPIPE)

    signature = inspect.Signature(list(map(_declared, command.parameters)))
    run.__signature__ = signature  # type: ignore[attr-defined]
    return run


def _declared(parameter: Parameter) -> inspect.Parameter:
    name, option = parameter.field.name, parameter.option
    if option.positional:
        default = typer.Argument(
            None if parameter.field.default in (None, ()) else ...,
            help=option.help,
            metavar=name.upper(),
            show_default=False,
            rich_help_panel=parameter.heading,
        )
    else:
        default = typer.Option(
            False if parameter.field.type is bool else None,
            *filter(None, (option.short, flag(name))),
            help=option.help + (f" [default: {parameter.default}]" if parameter.default else ""),
            metavar=option.metavar,
            show_default=False,
            rich_help_panel=parameter.heading,
        )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=_typed_as(parameter)
    )


def _typed_as(parameter: Parameter) -> Any:
    """The type that Typer parses. Bounds are left to the dataclass, as Typer's let NaN through."""
    declared = parameter.field.type
    if parameter.option.repeatable:
        return list[str] | None
    if parameter.option.parse:
        return str | None
    if allowed := choices(declared):
        return Literal[allowed] | None
    if declared is bool:
        return bool
    return (
        next((kind for kind in (float, int) if kind in (declared, *get_args(declared))), str) | None
    )
