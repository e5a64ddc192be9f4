import csv
import io
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure as Canvas
from PIL import Image

from skewbench.render import latex, markdown, plots
from skewbench.render.document import (
    Bullets,
    Document,
    Figure,
    Note,
    Paragraph,
    Section,
    Table,
    TableCell,
)
from skewbench.render.files import document_files, html_page
from skewbench.render.words import stem

AWKWARD = [
    "<script>alert(1)</script>",
    "a|b `c` *d* _e_ ~~f~~ [g](h) ![i](j) &amp; \\",
    "=SUM(A1)",
    r"$\frac{$ 50% #1 {{ 7 * 7 }} x^2",
    "1. first",
    "- item",
    "---",
    "[1] Größe",
]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def table_of(text):
    return Table("t", "Title", [text, "n"], [[TableCell(text, text, True), "−1.5"]], notes=[text])


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_in_html_and_markdown(text):
    blocks = [Paragraph(text), Note(text), Bullets([text]), table_of(text)]
    document = Document("Report", text, [Section(text, blocks)])
    converter = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for source in (html_page(document), converter.render(markdown.page(document))):
        page = Page(source)
        assert page.texts.count(text) == 9
        assert not page.tags & {"script", "a", "img", "em", "code", "ol", "hr", "s"}


def test_csv_has_no_formulas_and_keeps_negative_numbers():
    files = document_files(Document("R", "", [Section("S", [table_of("=A1")])]))
    rows = list(csv.reader(io.StringIO(files["tables/t.csv"].decode())))
    assert rows == [["'=A1", "n"], ["'=A1; =A1", "-1.5"]]


def test_latex_is_escaped():
    source = latex.table(table_of(r"\input{x} & 5% $_"))
    assert r"\textbackslash{}input\{x\} \& 5\% \$\_ & n \\" in source
    assert r"\input" not in source


def test_figures_take_any_text():
    figure = Figure("f", "F", "", lambda canvas: canvas.text(0, 0, AWKWARD[3] + "数据"), (1, 1))
    files = document_files(Document("R", "", [Section("S", [figure])]))
    assert Image.open(io.BytesIO(files["figures/f.png"])).size == (150, 150)
    assert b"CreationDate" not in files["figures/f.pdf"]
    assert b'src="data:image/png;base64,' in files["report.html"]


def test_file_names_are_safe_and_distinct():
    names = [stem(name) for name in ("f0.5", "f0_5", "F0_5", "../a", "savings:1:10", "x" * 300)]
    assert len(set(names)) == len(names)
    assert all(name.replace("_", "").isalnum() and len(name) < 80 for name in names)


@pytest.mark.parametrize(("width", "words"), [(7.0, 1), (7.0, 3), (4.5, 2)])
def test_a_legend_stays_inside_its_figure(width, words):
    canvas = Canvas(figsize=(width, 3), layout="constrained")
    axes = canvas.subplots()
    plots.legend(canvas, {f"{'Resampling ' * words}{i}": axes.plot([0, i])[0] for i in range(11)})
    canvas.draw_without_rendering()
    (box,) = (legend.get_window_extent() for legend in canvas.legends)
    assert 0 <= box.x0 < box.x1 <= canvas.bbox.width
