"""Settings as the command line that gives them."""

import shlex
from collections.abc import Iterator
from dataclasses import fields

from clusterctl.files.uris import plain
from clusterctl.settings.options import Settings, flag


def command_line(name: str, *groups: Settings) -> str:
    """The command with every setting that is not a default, quoted for a shell."""
    words = [word for group in groups for word in _words(group)]
    return shlex.join(["clusterctl", name, *words])


def _words(group: Settings) -> Iterator[str]:
    values = group.record()
    for each in fields(group):
        option, value = each.metadata["option"], values[each.name]
        if value == each.default:
            continue
        name = option.short or flag(each.name)
        if option.positional:
            yield f"./{value}" if value.startswith("-") and value != "-" else plain(value)
        elif value is True:
            yield name
        else:
            for item in value if option.repeatable else [value]:
                yield from (name, str(item))
