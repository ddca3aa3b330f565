"""Write the man pages, the option reference and the model schema: `python docs/generate.py`."""

import json
import textwrap
from itertools import groupby
from pathlib import Path

from clusterctl.cli.app import ABOUT, EXAMPLES, heading_order
from clusterctl.cli.command import command_names, load_command
from clusterctl.files.models import model_schema
from clusterctl.settings.options import choices, flag

ROOT = Path(__file__).parent.parent
DATE = "2027-01-02"
STREAMS = (
    "Data goes to standard output. The summary, progress, warnings and errors go to standard error."
    " The same input, options and seed give the same bytes on one machine."
)
STATUSES = {
    "0": "Done.",
    "1": "Bad data, or a failed fit.",
    "2": "A usage error.",
    "3": "The rows were past --max-drift. The output was written.",
}
ENVIRONMENT = {
    "CLUSTERCTL_CACHE_DIR": "Where compiled kernels are kept. Nobody else may write there.",
    "TMPDIR": "Where piped input, and features past --memory-limit, are held during a run.",
}
ROOT_OPTIONS = {
    "--version": "Show the version.",
    "--install-completion": "Install completion for the current shell.",
    "--show-completion": "Print the completion script for the current shell.",
    "-h, --help": "Show the help, here or after a command.",
}


def spelling(parameter):
    """`-k K`, `-q, --quiet`, `DATA`."""
    name, option = parameter.field.name, parameter.option
    if option.positional:
        return name.upper()
    flags = ", ".join(filter(None, (option.short, flag(name))))
    value = option.metavar or "|".join(choices(parameter.field.type)) or "VALUE"
    return flags if parameter.field.type is bool else f"{flags} {value}"


def meaning(parameter):
    return parameter.option.help + (f" Default: {parameter.default}." if parameter.default else "")


def synopsis(command):
    positional = [parameter for parameter in command.parameters if parameter.option.positional]
    words = [f"[{spelling(o)}]" if o.field.default is None else spelling(o) for o in positional]
    return " ".join(["clusterctl", command.name, "[OPTIONS]", *words])


def roff(text):
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("`", "")
    escaped = "".join(c if c.isascii() else rf"\[u{ord(c):04X}]" for c in escaped)
    lines = textwrap.wrap(escaped, 76, break_long_words=False, break_on_hyphens=False)
    return "\n".join(rf"\&{line}" if line[0] in ".'" else line for line in lines)


def tagged(entries):
    return [f".TP\n\\fB{roff(tag)}\\fR\n{roff(text)}" for tag, text in entries.items()]


def man_page(name, paragraphs, usage, middle, examples, see_also):
    purpose = paragraphs[0]
    lines = [
        f'.TH {name.upper()} 1 {DATE} clusterctl "User Commands"',
        ".SH NAME",
        roff(f"{name} - {purpose[0].lower()}{purpose[1:].rstrip('.')}"),
        ".SH SYNOPSIS",
        roff(usage),
        ".SH DESCRIPTION",
        "\n.PP\n".join(map(roff, paragraphs)),
        *middle,
        ".SH EXIT STATUS",
        *tagged(STATUSES),
        ".SH EXAMPLES",
        ".nf",
        *(roff(example).replace("\n", " ") for example in examples),
        ".fi",
        ".SH SEE ALSO",
        ",\n".join(f".BR {roff(page)} (1)" for page in see_also),
    ]
    return "\n".join(lines) + "\n"


def command_page(command):
    options = [".SH OPTIONS"] if command.parameters else []
    parameters = sorted(command.parameters, key=lambda parameter: heading_order(parameter.heading))
    for heading, group in groupby(parameters, key=lambda parameter: parameter.heading):
        options += [f".SS {roff(heading)}", *tagged({spelling(o): meaning(o) for o in group})]
    name, usage = f"clusterctl-{command.name}", synopsis(command)
    return man_page(name, command.paragraphs, usage, options, command.examples, ["clusterctl"])


def main_page(commands):
    middle = [
        ".SH COMMANDS",
        *tagged({command.name: command.paragraphs[0] for command in commands}),
        ".SH OPTIONS",
        *tagged(ROOT_OPTIONS),
        ".SH ENVIRONMENT",
        *tagged(ENVIRONMENT),
    ]
    usage, pages = "clusterctl COMMAND [OPTIONS] [DATA]", [f"clusterctl-{c.name}" for c in commands]
    return man_page("clusterctl", [ABOUT, STREAMS], usage, middle, EXAMPLES, pages)


def option_table(parameters):
    cells = [(f"`{spelling(parameter)}`", meaning(parameter)) for parameter in parameters]
    rows = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
    return ["| Option | Meaning |", "|---|---|", *rows, ""] if rows else []


def reference(commands):
    lines = ["# Commands and options", "", "`python docs/generate.py` writes this page.", ""]
    lines += [STREAMS, "", "| Exit status | Meaning |", "|---|---|"]
    lines += [*(f"| {status} | {text} |" for status, text in STATUSES.items()), ""]
    shared = {}
    for command in commands:
        common = [each for each in command.parameters if each.group in command.shared]
        shared |= {meaning(parameter): parameter for parameter in common}
        flags = [flag(each.field.name) for each in common if not each.option.positional]
        lines += [f"## {command.name}", "", "\n\n".join(command.paragraphs), ""]
        lines += ["```text", synopsis(command), "", *command.examples, "```", ""]
        lines += option_table([each for each in command.parameters if each not in common])
        if flags:
            lines += [f"[Shared options](#shared-options): `{'` `'.join(flags)}`", ""]
    in_order = sorted(shared.values(), key=lambda parameter: heading_order(parameter.heading))
    return "\n".join([*lines, "## Shared options", "", *option_table(in_order)])


def generated():
    """The text of every generated file, by path."""
    commands = list(map(load_command, command_names()))
    return {
        ROOT / "man/clusterctl.1": main_page(commands),
        **{ROOT / f"man/clusterctl-{each.name}.1": command_page(each) for each in commands},
        ROOT / "docs/reference.md": reference(commands),
        ROOT / "docs/model.schema.json": json.dumps(steadied(model_schema()), indent=1) + "\n",
    }


def steadied(schema):
    """The schema without what differs between versions of msgspec, and means the same."""

    def steady(node):
        if "anyOf" in node:
            node["anyOf"].sort(key=lambda each: each == {"type": "null"})
        return {key: value for key, value in node.items() if (key, value) != ("default", {})}

    return json.loads(json.dumps(schema), object_hook=steady)


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
