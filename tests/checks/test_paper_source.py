"""Reading a paper's LaTeX source into results, proofs and prose."""

import pytest

from margincheck.checks.papers.document import (
    Break,
    Citation,
    Foreign,
    Formula,
    Place,
    Reference,
    Word,
)
from margincheck.checks.papers.source.paper import read_paper


@pytest.fixture
def read(tmp_path):
    """Writes a root file and any others into a folder, and reads that paper."""

    def write_and_read(text, others=None):
        for name, content in {"main.tex": text, **(others or {})}.items():
            path = tmp_path / "paper" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paper(tmp_path / "paper" / "main.tex")

    return write_and_read


def shown(pieces):
    def show(piece):
        match piece:
            case Word():
                return piece.text
            case Formula():
                return f"$${piece.tex}$$" if piece.is_displayed else f"${piece.tex}$"
            case Reference():
                return f"<{piece.kind} {piece.key}>"
            case Citation():
                return f"<cite {piece.keys}>"
            case Break():
                return f"<{piece.layout.name}>"
            case Foreign():
                return f"?{piece.text}?"

    return " ".join(map(show, pieces))


def lemma(text, label=""):
    return "\\begin{lemma}" + (f"\\label{{{label}}}" if label else "") + text + "\\end{lemma}\n"


def test_a_result_has_its_words_formulas_and_proof(read):
    paper = read(
        r"""\documentclass{article}
\newtheorem{lem}{Lemma}
\newcommand{\R}{\mathbb{R}}
\begin{document}
Some prose.
\begin{lem}[H\"older's bound]\label{bound}
Let $x \in \R$. % A comment.
\end{lem}
\begin{proof}
\begin{align}
  x &= y \label{step} \\
    &\le z \nonumber
\end{align}
\end{proof}
\end{document}
\begin{lem}This is past the end.\end{lem}
"""
    )
    [result] = paper.theorems
    assert (result.id, result.kind, result.title) == ("bound", "lemma", "Hölder's bound")
    assert result.place == Place("main.tex", 6)
    assert result.source.splitlines()[1:] == [r"Let $x \in \R$. % A comment.", r"\end{lem}"]
    assert shown(result.body) == r"Let $x \in \mathbb{R}$ ."
    [chain] = result.proof
    assert chain.tex == r"x &= y \\ &\le z"
    assert [chain.place_at(chain.tex.index(sign)).line for sign in ("=", r"\le")] == [11, 12]
    assert shown(paper.prose[: result.prose_before]) == "Some prose . <PARAGRAPH>"
    assert not paper.problems
