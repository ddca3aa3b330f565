"""`@command`: a function of settings dataclasses, and the flat list of options that it offers."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, fields, is_dataclass
from importlib import import_module
from typing import Any, get_type_hints

from clusterctl.cli import commands
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.settings.jobs import Options, Running
from clusterctl.settings.options import Option, Settings, flag


@dataclass(frozen=True)
class Parameter:
    """One option of one command."""

    group: type[Settings]
    field: Field[Any]

    @property
    def option(self) -> Option:
        """Its declaration."""
        declared: Option = self.field.metadata["option"]
        return declared

    @property
    def heading(self) -> str:
        """The part of the help in which it stands."""
        if self.option.positional:
            return "Arguments"
        if self.field.name == "seed":
            return "Running"
        return inspect.cleandoc(self.group.__doc__ or "").splitlines()[0].rstrip(".")

    @property
    def default(self) -> str | None:
        """Its default as it would be typed, if that says anything."""
        value = self.field.default
        return None if value is None or value is False or value in ("", ()) else str(value)

    def value(self, typed: Any) -> Any:
        """The setting, from what was typed or recorded."""
        if isinstance(typed, list):
            return tuple(typed)
        if self.option.parse is None or not isinstance(typed, str):
            return typed
        try:
            return self.option.parse(typed)
        except ValueError as error:
            raise UsageError(f"{flag(self.field.name)} {typed}: {error}") from None


@dataclass(frozen=True)
class Command:
    """A command, as the parser, the help and the man pages see it."""

    function: Callable[..., None]
    shared: tuple[type[Settings], ...]
    without: tuple[str, ...]
    kind: str | None

    @property
    def name(self) -> str:
        """The word that is typed."""
        return self.function.__name__.replace("_", "-")

    @property
    def paragraphs(self) -> list[str]:
        """The docstring without its examples, one line for each paragraph."""
        paragraphs = inspect.cleandoc(self.function.__doc__ or "").split("\n\n")
        return [" ".join(text.split()) for text in paragraphs if not text.lstrip().startswith("$")]

    @property
    def examples(self) -> list[str]:
        """The docstring's command lines."""
        lines = map(str.strip, (self.function.__doc__ or "").splitlines())
        return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]

    @property
    def parameters(self) -> list[Parameter]:
        """Its own options, then the shared ones. A class's own fields precede inherited ones."""
        own = [group for group in self._groups().values() if group is not Options]
        return [
            Parameter(group, field)
            for group in (*own, *self.shared)
            for field in sorted(fields(group), key=lambda field: _rank(group, field, own))
            if field.name not in self.without
        ]

    def run(self, typed: Mapping[str, Any]) -> None:
        """Call the function with whole settings, made from the options that were typed."""
        known, previous = dict(typed), None
        if self.kind and "align_to" in typed:
            from clusterctl.fitting.continuing import inherited_settings, previous_model

            if previous := previous_model(typed["align_to"], typed.get("save_model"), self.kind):
                known = inherited_settings(previous) | known
        set_here = [each for each in self.parameters if each.field.name in known]

        def build(group: Any) -> Any:
            if group is Options:
                built = {f.name: build(f.type) for f in fields(Options) if is_dataclass(f.type)}
                return Options(
                    **built, **self._paths(typed), given=frozenset(typed), previous=previous
                )
            mine = [each for each in set_here if issubclass(group, each.group)]
            return group(**{each.field.name: each.value(known[each.field.name]) for each in mine})

        arguments = {name: build(group) for name, group in self._groups().items()}
        _obey(build(Running))
        self.function(**arguments)

    def _paths(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        """The `inputs` and `outputs` of `Options`."""
        inputs, outputs = {}, {}
        for each in self.parameters:
            name, option, path = each.field.name, each.option, typed.get(each.field.name)
            if option.positional and not option.repeatable:
                inputs[name.upper()] = path or "-"
            elif path is not None and option.metavar in ("MODEL", "START"):
                inputs[flag(name)] = path
            elif path is not None and option.metavar == "FILE":
                outputs[option.short or flag(name)] = path
        return {"inputs": inputs, "outputs": outputs}

    def _groups(self) -> dict[str, Any]:
        hints = get_type_hints(self.function)
        return {name: group for name, group in hints.items() if name != "return"}


def command(
    *shared: type[Settings], without: tuple[str, ...] = (), kind: str | None = None
) -> Callable[[Callable[..., None]], Command]:
    """Make a command of a function whose parameters are its own settings classes and `Options`.

    It offers the `shared` groups too, except for the fields named in `without`. `kind` is the kind
    of model that its --align-to continues, or `any`.
    """
    return lambda function: Command(function, shared, without, kind)


def command_names() -> list[str]:
    """The name of every command."""
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]


def load_command(name: str) -> Command:
    """Import one command."""
    identifier = name.replace("-", "_")
    found: Command = getattr(import_module(f"{commands.__name__}.{identifier}"), identifier)
    return found


def _rank(group: type[Settings], field: Field[Any], own: list[Any]) -> bool:
    return group in own and field.name not in inspect.get_annotations(group)


def _obey(running: Running) -> None:
    screen.quiet = running.quiet
    if running.threads:
        from clusterctl.core.threads import set_threads

        set_threads(running.threads)
