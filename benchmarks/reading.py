"""Times the reading of a long thesis, before any search, beside pylatexenc's parse of it.

Usage: python benchmarks/reading.py [PAGES ...]

The thesis is made here, at 3,500 characters a page. Each page has a lemma that can be read whole, a
proof of five lines, and prose. No two formulas of different pages are alike, so that no cache
helps. Each reader runs in a process of its own, and its time includes its imports. pylatexenc only
parses: it expands no macro and reads no formula.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_PAGE_LENGTH, _PAGES_IN_A_CHAPTER = 3500, 20
_PREAMBLE = r"""\documentclass{book}
\newtheorem{lemma}{Lemma}
\newcommand{\R}{\mathbb{R}}
\newcommand{\ip}[2]{\left\langle #1, #2 \right\rangle}
\newcommand{\norm}[1]{\left\lVert #1 \right\rVert}
\newcommand{\be}{\begin{equation}}
\newcommand{\ee}{\end{equation}}
\begin{document}
"""
_RESULT = r"""
\begin{lemma}\label{lem:@}
  Let $A \in \R^{n \times n}$ be positive definite, and let $x, y \in \R^n$. For every $t > @$,
  \be \norm{x + @y}^2 \le 2\norm{x}^2 + 2t^2\norm{y}^2 + @ \ip{x}{Ax}. \ee
\end{lemma}
\begin{proof}
  Let $z = @y$. Expanding the square, we have
  \begin{align*}
    \norm{x + @y}^2 &= \norm{x}^2 + 2 \cdot @\ip{x}{y} + \norm{@y}^2 \\
      &\le \norm{x}^2 + 2\norm{x}\norm{@y} + \norm{z}^2 && \text{by Cauchy--Schwarz} \\
      &\le 2\norm{x}^2 + 2 \cdot @^2\norm{y}^2 \\
      &\le 2\norm{x}^2 + 2t^2\norm{y}^2 + \frac{0}{@} \\
      &\le 2\norm{x}^2 + 2t^2\norm{y}^2 + @ x^\top A x.
  \end{align*}
\end{proof}
"""
_PROSE = r"""
The bound of Lemma~\ref{lem:@} is \emph{loose} when $\ip{u}{v} \le #/@$, since the cross term then
matters little. We come back to this in round $t = @ + #$, where the iterate $w_{#}$ has norm
$\norm{w_{#}} \le @$ and the loss has fallen by a constant factor. % a remark for later
"""
_OURS = """
import sys
from pathlib import Path
from margincheck.checks.papers.results import read_results
from margincheck.checks.papers.source.paper import read_paper
results = read_results(read_paper(Path(sys.argv[1])))
readings = [x for each in results for x in (*each.parts, *each.steps)]
assert len(readings) == 6 * int(sys.argv[2]), len(readings)
assert all(each.then and not each.unread for each in readings)
"""
_PEER = """
import sys
from pathlib import Path
from pylatexenc.latexwalker import LatexWalker
for file in Path(sys.argv[1]).parent.glob("*.tex"):
    LatexWalker(file.read_text(encoding="utf-8")).get_latex_nodes()
"""


def page(number: int) -> str:
    text = _RESULT
    while len(text) < _PAGE_LENGTH:
        text += _PROSE.replace("#", str(len(text)))
    return text.replace("@", str(number + 2))


def write_thesis(folder: Path, pages: int) -> Path:
    root = _PREAMBLE
    for first in range(0, pages, _PAGES_IN_A_CHAPTER):
        numbers = range(first, min(first + _PAGES_IN_A_CHAPTER, pages))
        (folder / f"chapter{first}.tex").write_text("".join(map(page, numbers)), encoding="utf-8")
        root += f"\\include{{chapter{first}}}\n"
    (path := folder / "thesis.tex").write_text(root + "\\end{document}\n", encoding="utf-8")
    return path


def measured(program: str, *arguments: object) -> tuple[float, float]:
    """The seconds that it takes, and its most memory in megabytes."""
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("a reader failed")
    return time.monotonic() - started, usage.ru_maxrss / 1024


def main() -> None:
    for pages in map(int, sys.argv[1:] or (200, 2000)):
        with tempfile.TemporaryDirectory() as folder:
            root = write_thesis(Path(folder), pages)
            seconds, memory = measured(_OURS, root, pages)
            peer, _ = measured(_PEER, root)
        print(
            f"{pages} pages: {seconds:.1f} s and {memory:.0f} MB;"
            f" {seconds / peer:.1f} times pylatexenc's {peer:.1f} s"
        )


if __name__ == "__main__":
    main()
