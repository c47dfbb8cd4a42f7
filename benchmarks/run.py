"""Runs the benchmarks and rewrites their tables in docs/figures.md: python benchmarks/run.py [NAME ...]

A table stands between `<!-- NAME -->` and `<!-- end -->`, and is what benchmarks/NAME.py prints.
"""

import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
FIGURES = FOLDER.parent / "docs" / "figures.md"
BLOCK = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def main(names):
    known, failed = BLOCK.findall(FIGURES.read_text(encoding="utf-8")), []
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no benchmark {unknown[0]}. These exist: {', '.join(known)}.")
    for name in names or known:
        print(f"Running {name}", file=sys.stderr, flush=True)
        command = [sys.executable, "-X", "utf8", FOLDER / f"{name}.py"]
        run = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
        if run.returncode:
            failed.append(name)
            continue
        new = f"<!-- {name} -->\n\n{run.stdout.strip()}\n\n<!-- end -->"
        text = FIGURES.read_text(encoding="utf-8")
        old = next(block[0] for block in BLOCK.finditer(text) if block[1] == name)
        FIGURES.write_text(text.replace(old, new), encoding="utf-8", newline="\n")
    if failed:
        sys.exit(f"These failed, and keep their old tables: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
