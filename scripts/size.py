"""size.py BINARY MAP LIMIT: the binary's size by part; fails above LIMIT KiB.

MAP is the linker's map of a build without link-time optimisation, which would blur the parts.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from layers import part

BUNDLED = {"libbearssl.a": "BearSSL", "roots.o": "built-in roots"}
INPUT = re.compile(r"^ \.(?:text|rodata|data|eh_frame)\S*\s+0x\w+ +0x(\w+) (\S+)", re.MULTILINE)


def owner(file: str) -> str:
    for word, name in BUNDLED.items():
        if word in file:
            return name
    ours = re.fullmatch(r"build/size/(.*)", file)
    return part(ours[1]) if ours else "musl"


def breakdown(link_map: str) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for size, file in INPUT.findall(link_map.partition("Linker script and memory map")[2]):
        sizes[owner(file)] += int(size, 16)
    return sizes


def main(binary: Path, link_map: Path, limit: int) -> str | None:
    total, sizes = binary.stat().st_size, breakdown(link_map.read_text())
    rest = total - sum(sizes.values())
    for name, size in sizes.most_common():
        print(f"{size / 1024:7.1f} KiB  {name}")
    print(f"{rest / 1024:7.1f} KiB  headers, relocations and padding, less what LTO saves")
    print(f"{total / 1024:7.1f} KiB  {binary} ({total} bytes; the limit is {limit} KiB)")
    return f"{binary} is over the limit" if total > limit * 1024 else None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])))
