"""layers.py FILE...: checks that includes point only down the layers, and that each bundled
library is seen by one layer alone."""

import re
import sys
from pathlib import Path

# From the top. A name stands for its folder in src/, or for a top-level file and its header.
LAYERS = [
    ("crew", "cli"),
    ("agent",),
    ("project",),
    ("tools", "tool"),
    ("store",),
    ("model",),
    ("http", "net"),
    ("format",),
    ("json",),
    ("base",),
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
KEEPER = {"bearssl": "net", "jsmn": "json"}


def part(path: str) -> str:
    return Path(Path(path.removeprefix("src/")).parts[0]).stem


def objection(source: str, quote: str, header: str) -> str | None:
    own = part(source)
    if quote == "<" or not Path("src", header).exists():
        keeper = KEEPER.get(re.split("[_./]", header)[0], own)
        return None if keeper == own else f"only {keeper} may include {header}"
    if DEPTH.get(part(header), -1) < DEPTH[own]:
        return f"{own} includes {header}, which is above it"
    return None


def findings(source: str) -> list[str]:
    if part(source) not in DEPTH:
        return [f"{source}: belongs to no layer"]
    return [
        f"{source}:{number}: {text}"
        for number, line in enumerate(Path(source).read_text().splitlines(), 1)
        if (include := re.match(r'#\s*include\s*([<"])([^>"]+)', line))
        and (text := objection(source, include[1], include[2]))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(text for source in sys.argv[1:] for text in findings(source)) or None)
