"""The report's section "What drives the score"."""

from typing import Any

from skewbench.advice.drivers import Driver
from skewbench.api.page.wording import Wording
from skewbench.render.document import Block, Figure, Paragraph, Table
from skewbench.render.images import COLOURS
from skewbench.render.plots import short
from skewbench.render.words import percent

_PICTURED = 6


def drivers_blocks(wording: Wording) -> list[Block]:
    decision = wording.decision
    if decision.drivers is None:
        text = (
            "This kind of model cannot say what drives its scores. Logistic regression, LightGBM "
            "and RareEventClassifier can; choose one with --pick."
        )
        return [Paragraph(text)] if decision.fitted_rows else []
    if not decision.drivers:
        return [Paragraph("No column moves the score.")]
    blocks: list[Block] = [_shares_figure(decision.drivers)]
    if pictured := [driver for driver in decision.drivers if driver.effects][:_PICTURED]:
        blocks.append(_effects_figure(pictured))
    rows = [[driver.column, driver.highest, percent(driver.share)] for driver in decision.drivers]
    header = ["Column", "Raises the score most at", "Share"]
    if wording.classes:  # what raises one class's score lowers another's
        header = header[::2]
        rows = [row[::2] for row in rows]
    title = "The columns that count most"
    return [*blocks, Table("drivers", title, header, rows, labels=len(header) - 1)]


def _shares_figure(drivers: list[Driver]) -> Figure:
    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        bars = axes.barh(range(len(drivers)), [driver.share for driver in drivers], height=0.7)
        axes.bar_label(bars, [percent(driver.share) for driver in drivers], padding=3)
        axes.set_yticks(range(len(drivers)), [short(driver.column, 50) for driver in drivers])
        axes.set(xticks=[], ylim=(len(drivers) - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)

    caption = (
        "Each column's share of all that moves a row's score up or down, in a sample of the rows. "
        "This describes the model, and need not be a cause."
    )
    return Figure("importance", "What matters most", caption, draw, (6, 0.3 + 0.25 * len(drivers)))


def _effects_figure(drivers: list[Driver]) -> Figure:
    columns = min(len(drivers), 2)
    rows = -(-len(drivers) // columns)

    def draw(canvas: Any) -> None:
        first = None
        for place, driver in enumerate(drivers, start=1):
            axes = canvas.add_subplot(rows, columns, place, sharex=first)
            first = first or axes
            values, sizes = zip(*driver.effects, strict=True)
            colours = [COLOURS[1] if size > 0 else COLOURS[0] for size in sizes]
            axes.barh(range(len(sizes)), sizes, height=0.7, color=colours)
            axes.set_yticks(range(len(sizes)), [short(value, 26) for value in values])
            axes.axvline(0, color="black", linewidth=0.6)
            label = "" if driver.label is None else f", for {driver.label}"
            axes.set_title(short(driver.column + label))
            axes.grid(axis="x")
        canvas.supxlabel("Added to the log-odds of a typical row", fontsize="medium")

    caption = (
        "The mean contribution among the rows with these values, or with these words in a text. "
        "Orange raises the odds and blue lowers them: 0.7 doubles them, and -0.7 halves them."
    )
    size = (3.75 * columns, 0.3 + 1.9 * rows)
    return Figure("effects", "How the leading columns move the score", caption, draw, size)
