"""Run the benchmarks one after another, and write their figures into docs/benchmarks.md.

python -m benchmarks.suite [--quick] [NAME...]
"""

import argparse
import json
import re
import shutil
import subprocess
import sys

from benchmarks.chart import draw
from benchmarks.harness import CACHE, Figure, scratch
from tests.outside_data import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
TABLE = re.compile(r"(?<=<!-- )(\w+) -->\n(?:\|.*\n)*")
"""The page names each benchmark in a comment, and its table follows."""


def measure(name: str, quick: bool) -> list[Figure]:
    print(f"\n{name}", flush=True)
    with scratch() as folder:
        options = ["--json", str(folder / "figures"), *["--quick"] * quick]
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True, cwd=ROOT)
        return [Figure(**fields) for fields in json.loads((folder / "figures").read_text())]


def record(name: str, figures: list[Figure]) -> None:
    rows = [f"| {f.name} | {f'{f.amount} {f.unit}'.strip()} | {f.target} |\n" for f in figures]
    table = f"{name} -->\n| Measure | Result | Target |\n| --- | ---: | --- |\n{''.join(rows)}"
    PAGE.write_text(TABLE.sub(lambda old: table if old[1] == name else old[0], PAGE.read_text()))


def recorded() -> dict[str, float]:
    rows = re.findall(r"^\| (.+?) \| (\d[\d,.]*)[ \w]* \|", PAGE.read_text(), re.MULTILINE)
    return {name: float(amount.replace(",", "")) for name, amount in rows}


def main() -> None:
    names = TABLE.findall(PAGE.read_text())
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(names)}")
    parser.add_argument("--quick", action="store_true", help="small sizes; nothing is written")
    options = parser.parse_args()
    if unknown := set(options.names).difference(names):
        parser.error(f"there is no benchmark {min(unknown)}")
    if not options.names:
        shutil.rmtree(CACHE, ignore_errors=True)
    for name in options.names or names:
        figures = measure(name, options.quick)
        if not options.quick:
            record(name, figures)
    if not options.quick:
        draw(recorded(), PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
