"""Turns the lines of `./dev bench --json` into a Markdown table and, if asked, an SVG chart.

usage: report.py RESULTS.jsonl [CHART.svg]
"""

import json
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

COLUMNS = {
    "ktune": ["ktune"],
    "default": ["ktune default"],
    "CUDA": ["CUB", "cuBLAS", "cuSPARSE", "CUDA kernel"],
    "cuBLAS pedantic": ["cuBLAS pedantic"],
    "C++ threads": ["C++ threads"],
    "CLBlast": ["CLBlast"],
    "Boost.Compute": ["Boost.Compute", "plain OpenCL"],
    "swept": ["Boost.Compute swept"],
}
BARS = {"ktune": "#0072b2", "CUDA": "#009e73", "CLBlast": "#e69f00", "Boost.Compute": "#999999"}


@dataclass
class Row:
    label: str
    device: str
    size_bytes: float
    times_us: dict[str, float]  # The fastest of each column.
    faulty: set[str]

    def gb_per_s(self, column: str) -> float:
        return self.size_bytes / self.times_us[column] / 1e3

    def cell(self, column: str) -> str:
        if column not in self.times_us:
            return "wrong" if column in self.faulty else ""
        time_us = self.times_us[column]
        return f"{time_us:,.{2 if time_us < 10 else 1 if time_us < 1000 else 0}f}"

    def lead(self) -> str:
        peers = [time for name, time in self.times_us.items() if name not in {"ktune", "default"}]
        return f"{min(peers) / self.times_us['ktune']:.3f}" if peers else ""


def size_text(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size > 2**16 and size.bit_count() == 1 else str(size)


def read_row(line: str) -> Row:
    case = json.loads(line)
    problem = case["problem"]
    sizes = [size_text(problem[key]) for key in ("m", "n", "width", "height") if key in problem]
    choices = [v for v in problem.values() if isinstance(v, str) and v not in {"float", "sum"}]
    label = " ".join([case["kernel"], "x".join(sizes).replace("100000000", "1e8"), *choices])
    row = Row(label, case["device"], case["metrics"].get("bytes", 0), {}, set())
    for column, names in COLUMNS.items():
        results = [result for result in case["results"] if result["name"] in names]
        if times := [result["time_us"] for result in results if "time_us" in result]:
            row.times_us[column] = min(times)
        elif results:
            row.faulty.add(column)
    return row


def table(rows: list[Row]) -> str:
    columns = [name for name in COLUMNS if any(row.cell(name) for row in rows)]
    lines = [["Problem", "GB/s", *columns, "lead"], ["---", *["--:"] * (len(columns) + 2)]]
    for row in rows:
        cells = [row.cell(name) for name in columns]
        lines.append([row.label, f"{row.gb_per_s('ktune'):,.0f}", *cells, row.lead()])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row]) -> str:
    left, width, pitch = 190, 480, 11
    most = max(row.gb_per_s(name) for row in rows for name in row.times_us)
    parts = [f'<text x="10" y="20" font-weight="bold">{escape(rows[0].device)}, GB/s</text>']
    for place, (name, colour) in enumerate(BARS.items()):
        x = left + 100 * place
        parts.append(f'<rect x="{x}" y="32" width="10" height="10" fill="{colour}"/>')
        legend = name + (", or a plain kernel" if name == "Boost.Compute" else "")
        parts.append(f'<text x="{x + 14}" y="41">{legend}</text>')
    y = 56
    for row in rows:
        parts.append(f'<text x="{left - 8}" y="{y + 10}" text-anchor="end">{row.label}</text>')
        for name in (name for name in BARS if name in row.times_us):
            rate = row.gb_per_s(name)
            if name == "Boost.Compute" and "swept" in row.times_us:
                rate = max(rate, row.gb_per_s("swept"))
            length = round(width * rate / most)
            parts += [
                f'<rect x="{left}" y="{y}" width="{length}" height="10" fill="{BARS[name]}"/>',
                f'<text x="{left + length + 4}" y="{y + 9}" font-size="10">{rate:,.0f}</text>',
            ]
            y += pitch
        y += 9
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 50}" height="{y}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) not in {2, 3}:
        sys.exit(__doc__)
    results = [read_row(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    print(table(results))
    if len(sys.argv) == 3:
        Path(sys.argv[2]).write_text(chart(results))
