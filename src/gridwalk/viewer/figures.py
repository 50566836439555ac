"""The figures of an answer, and how each differs from the state that the page compares with."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from gridwalk import humanize
from gridwalk.errors import COLLECTED_WARNINGS, GridwalkError, set_context
from gridwalk.pictures.framing import View
from gridwalk.viewer.messages import Bands, Reply, Request, Subject
from gridwalk.viewer.scheduling import Cache, uninterrupted


class Figure(NamedTuple):
    text: str
    # What the text says, as a number. Its unit is a cost's, "%", "°", or None for a count.
    amount: float | None = None
    unit: str | None = None

    def change_from(self, before: "Figure | None") -> str:
        if not before or self.amount is None or before.amount is None or before.unit != self.unit:
            return ""
        change = self.amount - before.amount
        if self.text == before.text or not change:
            return "±0"
        return ("+" if change > 0 else "\N{MINUS SIGN}") + _in_words(abs(change), self.unit)


# A reply's "tables" has some of these by name: "figures", "bands" and "sources".
Table = Mapping[str, Figure]


def count_of(amount: float, noun: str = "") -> Figure:
    count = round(amount)
    return Figure(humanize.pluralize(count, noun) if noun else f"{count:,}", count)


def _in_words(amount: float, unit: str | None) -> str:
    if unit is None:
        return f"{amount:,.0f}"
    if unit in ("%", "°"):
        return f"{amount:.2g}{unit}" if amount < 10 else f"{amount:.0f}{unit}"
    seconds = amount * humanize.SECONDS_IN.get(unit, 0)
    if seconds >= 60:
        return humanize.level(60 * round(seconds / 60), "s")
    return humanize.short_cost(round(amount) if amount >= 10 else float(f"{amount:.2g}"), unit)


class Comparison:
    """A subject's answers, in which each figure is a name, a text and a change."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._baselines: Cache[Mapping[str, Table]] = Cache(16)

    def answer(self, request: Request) -> Reply:
        reply = self._subject.answer(request)
        tables: Mapping[str, Table] = reply.get("tables", {})
        before = self._before(request, reply.get("scale")) if tables else {}
        reply["tables"] = {
            title: [
                (name, figure.text, figure.change_from(before.get(title, {}).get(name)))
                for name, figure in table.items()
            ]
            for title, table in tables.items()
        }
        return reply

    def _before(self, request: Request, scale: Reply | None) -> Mapping[str, Table]:
        """The baseline's figures, in the bands of the present answer."""
        if (baseline := request.baseline) is None:
            return {}
        bands = Bands(**scale) if scale else request.bands
        whole = self._subject.whole
        past = Request(baseline, View(whole, max(whole.shape)), None, None, bands, None, "")

        def answer() -> Mapping[str, Table]:
            with suppress(GridwalkError), set_context(COLLECTED_WARNINGS, []):
                reply = self._subject.answer(past)
                if reply.get("scale") == scale:
                    return dict(reply.get("tables", {}))
            return {}

        return uninterrupted(lambda: self._baselines.get((baseline, bands), answer))
