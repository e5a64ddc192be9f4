"""Figures as PNG and PDF, in one style and with no timestamps."""

import io
import warnings
from typing import Any

from skewbench.render.document import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DPI = 150
_STYLE: dict[str, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
    "text.parse_math": False,  # so logarithmic axes need a plain formatter: see `log_axis`
    "pdf.fonttype": 42,
}


def log_axis(axis: Any) -> None:
    """Make an x or y axis logarithmic, with labels that need no mathtext."""
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_data_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def images(figure: Figure) -> dict[str, bytes]:
    """The bytes of each file, by suffix."""
    from matplotlib import style
    from matplotlib.figure import Figure as Canvas
    from matplotlib.rcsetup import cycler

    files = {}
    ours = _STYLE | {"axes.prop_cycle": cycler(color=COLOURS)}
    with style.context(["default", ours]), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes here, and in full in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = Canvas(figsize=figure.size, dpi=DPI, layout="constrained")
        figure.draw(canvas)
        for suffix, blank in (("png", ["Software"]), ("pdf", ["CreationDate", "Producer"])):
            stream = io.BytesIO()
            canvas.savefig(stream, format=suffix, metadata=dict.fromkeys(blank))
            files[suffix] = stream.getvalue()
            canvas.set_layout_engine("none")
    return files | {"png": _with_palette(files["png"])}


def _with_palette(png: bytes) -> bytes:
    """A plot needs few colours, and 256 of them take a third of the space."""
    from PIL import Image

    stream = io.BytesIO()
    with Image.open(io.BytesIO(png)) as image:
        fewer = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    fewer.save(stream, format="png", dpi=(DPI, DPI))
    return stream.getvalue()
