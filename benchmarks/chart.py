"""Draw Doxa beside its peers, from the figures in docs/benchmarks.md."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

OURS, THEIRS = "#2563eb", "#a8b0bd"
REASONERS = ("Doxa", "sparq-rdf", "reasonable")
SERVERS = ("Doxa", "oxigraph server")

# Each bar names a figure.
PANELS = {
    **{
        f"Closure of {data} (CPU s)": {name: f"{data}: closure, {name}" for name in REASONERS}
        for data in ("Brick", "LUBM(1)", "LUBM(10)")
    },
    "One insert into LUBM(1) (ms)": {
        "Doxa, over HTTP": "LUBM(1), insert one triple: whole, median",
        "sparq-rdf": "LUBM(1), insert one triple: sparq-rdf, median",
    },
    "The 14 queries on LUBM(1) (ms)": {
        name: f"LUBM(1), the 14 queries in all: {name}" for name in SERVERS
    },
    "Load LUBM(10) (s)": {
        "Doxa, with inference": "LUBM(10): doxa load",
        "oxigraph": "LUBM(10): oxigraph load",
    },
}


def draw(figures: Mapping[str, float], path: Path) -> None:
    chart = Figure(figsize=(9, 5), layout="constrained")
    chart.suptitle("Shorter is faster", fontsize=10)
    for axes, (title, bars) in zip(chart.subplots(3, 2).T.flat, PANELS.items(), strict=True):
        colours = [OURS if label.startswith("Doxa") else THEIRS for label in bars]
        drawn = axes.barh(list(bars), [figures[name] for name in bars.values()], color=colours)
        axes.bar_label(drawn, fmt="%g", padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set_xticks([])
        axes.margins(x=0.15)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "doxa"}):
        chart.savefig(path, metadata={"Date": None})
