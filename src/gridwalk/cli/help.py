"""Help in which a command's flags stand under headings."""

from collections.abc import Callable
from typing import Any

import click

_OWN = "This command"
# The flags that several commands share, in the order in which help lists them.
_HEADINGS = {
    "Reading the map": "--demo --bounds --cell-size --z-scale --nodata --band --threshold",
    "More layers": "--friction --toll --blocked --closed --cover --roads --speeds --align",
    "Cliffs and the sea": "--max-ground-slope --sea-level",
    "Moves and their costs": "--neighbors --cost --max-climb --max-drop --max-slope --charge "
    "--cut-corners --unit",
    "Positions": "--coords --snap",
    "Threads and memory": "--jobs --scheduler --memory",
    "Output": "--output --title --outline --draw --json --part",
    "Help": "--help",
}


def is_shared(flag: str) -> bool:
    return any(flag in flags.split() for flags in _HEADINGS.values())


class GroupedCommand(click.Command):
    def groups(self, context: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Each heading that has any flags, with their names and descriptions."""
        heading_of = {flag: title for title, flags in _HEADINGS.items() for flag in flags.split()}
        groups: dict[str, list[tuple[str, str]]] = {title: [] for title in (_OWN, *_HEADINGS)}
        for parameter in self.get_params(context):
            record = parameter.get_help_record(context)
            if record is not None and isinstance(parameter, click.Option):
                groups[heading_of.get(max(parameter.opts, key=len), _OWN)].append(record)
        return {title: records for title, records in groups.items() if records}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, records in self.groups(ctx).items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


def command(name: str, example: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    epilog = example and f"\b\nExample:\n  gridwalk {name} {example}"
    return click.command(name, cls=GroupedCommand, epilog=epilog)
