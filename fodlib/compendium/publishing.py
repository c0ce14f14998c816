"""Show a notebook's tables and figures, and save them as files.

Each caption names its data, so that a rendered result cannot pass for a real one. Each output
carries a `fodlib` record (kind, name, caption, provenance, files), from which the report is built.
"""

import html
import io
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from fodlib.compendium.provenance import provenance_of
from fodlib.compendium.tables import Interval, Table
from fodlib.datasets.dataset import Dataset
from fodlib.plots import use_style
from fodlib.utils.errors import FodlibError
from fodlib.utils.output import OutputFolder
from fodlib.utils.text import for_plot

SCREEN_DPI = 110
PRINT_DPI = 200
MARGIN = 0.04  # inches
VERDICT_COLUMNS = ["paper", "key", "data", "protocol", "effect", "low", "high", "verdict", "source"]
FILE_NAME = re.compile(r"\w[\w .+-]*")


class Publisher:
    """Shows tables, figures and findings with their provenance. Making one also sets the plot style.

    Parameters
    ----------
    folder : str
        The files go to `tables/FOLDER` and `figures/FOLDER` in the results.
    data : Dataset, DataFrame or str
        The data set behind everything published; or the rows of `studies.recorded.table` that are,
        whose `data` and `source` columns then speak for them; or a few words on the source.
    out : str or Path, optional
        The results folder. Without it nothing is written, except under `fodlib reproduce`, which
        uses its own. A file that was edited, or that fodlib did not write, is never replaced.
    rendered : bool, optional
        Whether data that is no Dataset is rendered. Rows of the public sets are known to be real.

    Examples
    --------
    >>> publish = Publisher("mine", "made-up numbers")
    >>> publish.provenance.sentence()
    'Data: made-up numbers.'
    """

    def __init__(
        self,
        folder: str,
        data: Dataset | pd.DataFrame | str,
        out: str | Path | None = None,
        rendered: bool | None = None,
    ) -> None:
        for part in folder.split("/"):
            _check_name(part)
        self.folder = folder
        self.data = data
        self.out = out
        self.provenance = provenance_of(data, rendered)
        use_style()

    def table(
        self,
        name: str,
        values: pd.DataFrame,
        caption: str,
        spread: pd.DataFrame | None = None,
        digits: int = 1,
        bold_best: bool = False,
        interval: Interval | None = None,
    ) -> None:
        """Show a table whole; save it as CSV (plain numbers) and as LaTeX, labelled `tab:FOLDER-NAME`.

        Parameters
        ----------
        name : str
            The files' name, without a suffix.
        values : DataFrame
            Its index, unless it is just row numbers, labels the rows.
        caption : str
            Plain text. The provenance is added to it.
        spread : DataFrame, optional
            Shown as `value ± spread`, in the cells that it has.
        digits : int
            Decimals shown.
        bold_best : bool
            Whether to mark the largest value in each row.
        interval : (DataFrame, DataFrame), optional
            Shown as `value (low to high)`, in the cells that they have.
        """
        if isinstance(values, pd.Series):
            values = values.to_frame()
        if not isinstance(values, pd.DataFrame):
            raise FodlibError("Call publish.table(name, values, caption), with a pandas DataFrame as values")
        caption = f"{caption} {self.provenance.sentence()}"
        table = Table(values, caption, spread, digits, bold_best, interval)
        record = self._record("table", name, caption)
        if self._saves:
            texts = {"csv": table.csv(self.provenance.data), "tex": table.latex(self._label(name))}
            record |= self._save("table", name, {suffix: text.encode() for suffix, text in texts.items()})
        _show({"text/plain": table.text(), "text/html": table.html()}, record)

    def figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        """Show a figure and its caption; save it as PNG and PDF, with the caption in their metadata.

        Nothing is written into the figure, unless it shows pictures that are not known to be real.

        Parameters
        ----------
        name : str
            The files' name, without a suffix.
        figure : matplotlib Figure
            It is closed afterwards.
        caption : str
            Plain text. The provenance is added to it.
        alt : str
            What the figure shows, for those who cannot see it.
        """
        if not isinstance(figure, Figure):
            raise FodlibError("Call publish.figure(name, figure, caption, alt); for axes, give ax.figure")
        pictures = shows_pictures(figure)
        caption = f"{caption} {self.provenance.sentence(with_credit=pictures)}"
        record = self._record("figure", name, caption)
        record["may_publish"] = self.provenance.may_publish or not pictures
        if pictures and self.provenance.rendered is not False:
            stamp(figure, self.provenance.data)
        else:
            _fix_layout(figure)
        if self._saves:
            area = _inked_area(figure)
            files = {suffix: _drawn(figure, suffix, PRINT_DPI, area, caption) for suffix in ("png", "pdf")}
            record |= self._save("figure", name, files)
        _show({"image/png": screen_png(figure), "text/plain": f"<Figure {name}>"}, record, alt=alt)
        text = f'<p class="caption mathjax_ignore tex2jax_ignore"><small>{html.escape(caption)}</small></p>'
        display({"text/plain": caption, "text/html": text}, raw=True)

    def finding(self, text: str, name: str = "") -> None:
        """Show a sentence computed from the results. The report repeats it.

        Parameters
        ----------
        text : str
            Plain text.
        name : str, optional
            Gives it the anchor `finding-FOLDER-NAME` in the report.
        """
        paragraph = f'<p class="finding mathjax_ignore">{html.escape(text)}</p>'
        _show({"text/plain": text, "text/html": paragraph}, self._record("finding", name, text))

    def verdicts(self, table: pd.DataFrame) -> None:
        """Hand verdicts to `fodlib reproduce`, which gathers them in verdicts.csv.

        Parameters
        ----------
        table : DataFrame
            With the `VERDICT_COLUMNS`, as columns or in its index. Without `data` or `source`, the
            publisher's own are used. Other columns are left out.
        """
        own = {"data": self.provenance.data, "source": self.provenance.source}
        rows = table.reset_index(drop=set(table.index.names) <= {None, *table.columns})
        rows = rows.assign(**{column: value for column, value in own.items() if column not in rows})
        if missing := [column for column in VERDICT_COLUMNS if column not in rows]:
            raise FodlibError(f"The verdicts lack the columns {', '.join(missing)}")
        record = self._record("verdicts", "", "")
        record["rows"] = json.loads(rows[VERDICT_COLUMNS].to_json(orient="records", double_precision=4))
        _show({"text/plain": f"{len(rows)} verdicts for verdicts.csv"}, record)

    @property
    def _saves(self) -> bool:
        return _staging() is not None or self.out is not None

    @cached_property
    def _checksum(self) -> str | None:
        return self.data.checksum if isinstance(self.data, Dataset) else None

    def _label(self, name: str) -> str:
        return re.sub(r"[^\w-]", "-", f"{self.folder}-{name}", flags=re.ASCII)

    def _record(self, kind: str, name: str, caption: str) -> dict[str, Any]:
        if kind in ("table", "figure"):
            _check_name(name)
        record = {
            "kind": kind,
            "name": name,
            "anchor": f"{kind}-{self._label(name)}" if name else "",
            "caption": caption,
            "data": self.provenance.data,
            "rendered": self.provenance.rendered,
            "source": self.provenance.source,
        }
        return record | {"files": [], "checksum": self._checksum} if _staging() else record

    def _save(self, kind: str, name: str, contents: dict[str, bytes]) -> dict[str, list[str]]:
        """Write an item's files, and return what its record says of them."""
        files = {f"{kind}s/{self.folder}/{name}.{suffix}": content for suffix, content in contents.items()}
        if staging := _staging():
            for path, content in files.items():
                Path(staging, path).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, path).write_bytes(content)
            return {"files": list(files)}
        OutputFolder(Path(str(self.out)).expanduser()).write(files)
        return {}


def shows_pictures(figure: Figure) -> bool:
    """Whether a figure holds an image other than a heat map, which has a tick for each of its columns."""
    shapes = [(image.get_shape(), len(ax.get_xticks())) for ax in figure.axes for image in ax.images]
    return bool(figure.images) or any(shape[1:] != (ticks,) for shape, ticks in shapes)


def stamp(figure: Figure, source: str) -> Figure:
    """Write the data's name under a finished figure."""
    _fix_layout(figure)
    figure.text(1, -0.005, for_plot(f"Data: {source}"), ha="right", va="top", size="small", color="0.35")
    return figure


def screen_png(figure: Figure) -> bytes:
    """Draw a figure and close it. 256 colours keep a stored notebook small."""
    buffer = io.BytesIO()
    image = PIL.Image.open(io.BytesIO(_drawn(figure, "png", SCREEN_DPI, "tight"))).convert("RGB")
    image.quantize(256, PIL.Image.Quantize.MAXCOVERAGE, kmeans=2).save(buffer, "png")
    plt.close(figure)
    return buffer.getvalue()


def _fix_layout(figure: Figure) -> None:
    """Lay a figure out once, rather than once for each format."""
    figure.draw_without_rendering()
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)  # "none" leaves a stand-in, for which `savefig` still draws twice


def _inked_area(figure: Figure) -> Bbox:
    """What "tight" would find for print, once for both formats."""
    figure.set_dpi(PRINT_DPI)
    return figure.get_tightbbox().padded(1.5 * MARGIN)  # a PDF's text runs a little wider or narrower


def _drawn(figure: Figure, suffix: str, dpi: int, area: Bbox | str, caption: str = "") -> bytes:
    buffer = io.BytesIO()
    metadata = {"Subject": caption, "CreationDate": None} if suffix == "pdf" else {"Description": caption}
    figure.savefig(buffer, format=suffix, dpi=dpi, bbox_inches=area, pad_inches=MARGIN, metadata=metadata)
    return buffer.getvalue()


def _show(content: dict[str, Any], record: dict[str, Any], alt: str | None = None) -> None:
    metadata = {"fodlib": record} if alt is None else {"fodlib": record, "image/png": {"alt": alt}}
    display(content, raw=True, metadata=metadata)


def _staging() -> str | None:
    """The folder in which `fodlib reproduce` collects files."""
    return os.environ.get("FODLIB_STAGING") or None


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not FILE_NAME.fullmatch(name):
        raise FodlibError(f"{name!r:.60} cannot name a file: use letters, digits, '_' and '-'")
