"""Draws the README's chart: `chart.py < TABLES > speed.svg`.

TABLES is what bench-core and bench-frame print. The chart has a bar for each main row, against its
best peer. Rows that hold the bus against itself, or that start with "Also:", are left out.
"""

import sys
from html import escape

LABELS, BARS, NOTES, ROW, TOP = 250, 360, 190, 26, 48
PEERS = {"by hand": "code by hand", "EnTT": "EnTT", "libev": "libev", "moodycamel": "moodycamel"}


def ratios(lines):
    for line in lines:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if len(cells) == 8 and cells[3] in PEERS and not cells[0].startswith("Also:"):
            yield cells[0], PEERS[cells[3]], float(cells[5].split()[0])


def draw(rows):
    # Bars stop at a cap, or the largest ratios would flatten the others.
    cap = 3
    height = TOP + ROW * len(rows) + 12
    parity = LABELS + BARS / cap
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABELS + BARS + NOTES}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield '<text x="12" y="22" font-weight="bold">Times as fast as the best peer</text>'
    for number, (name, peer, ratio) in enumerate(rows):
        y = TOP + ROW * number
        width = BARS * min(ratio, cap) / cap
        colour = "#2f7fbf" if ratio >= 1 else "#9aa5ad"
        yield f'<text x="{LABELS - 10}" y="{y + 14}" text-anchor="end">{escape(name)}</text>'
        yield f'<rect x="{LABELS}" y="{y}" width="{width:.0f}" height="18" fill="{colour}"/>'
        if ratio > cap:
            yield f'<path d="M{LABELS + BARS - 24} {y + 19}l8 -20" stroke="white" stroke-width="5"/>'
        yield (
            f'<text x="{max(LABELS + width, parity) + 6:.0f}" y="{y + 14}">{ratio:.2f}× '
            f'<tspan fill="#666">against {peer}</tspan></text>'
        )
    yield f'<path d="M{parity:.0f} {TOP - 6}V{height - 10}" stroke="#333" stroke-dasharray="3"/>'
    yield f'<text x="{parity:.0f}" y="{TOP - 10}" text-anchor="middle" fill="#333">as fast</text>'
    yield "</svg>"


if __name__ == "__main__":
    found = list(ratios(sys.stdin))
    if not found:
        sys.exit("chart.py: the input has no row with a peer")
    print("\n".join(draw(found)))
