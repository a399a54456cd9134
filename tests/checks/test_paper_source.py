"""Reading a paper's LaTeX source into results, proofs and prose."""

import contextlib
import os
import random
import re
import time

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
from margincheck.checks.papers.source.limits import MOST_BYTES
from margincheck.checks.papers.source.paper import EXPANDABLE, HANDLERS, read_paper
from margincheck.theory.errors import InvalidInput, LimitExceeded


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


@pytest.mark.parametrize(
    ("definitions", "used", "expected"),
    [
        (r"\newcommand{\f}[2][n]{#2_#1}", r"\f{x}+\f[m]y", "x_n+y_m"),
        (r"\newcommand*\s{a+b}", r"2\s", "2a+b"),
        (r"\def\a{\alpha}\def\b#1{#1x}", r"\b\a", r"\alpha x"),
        (r"\def\n{n+1}", r"\frac1\n+\frac\n{2}+\hat\n", r"\frac 1{n+1}+\frac{n+1}{2}+\hat{n+1}"),
        (r"\def\p(#1,#2){#2-#1}", r"\p(a,{b,c})", "b,c-a"),
        (r"\def\f#1#2{#2#1}", r"\f abc", "bac"),
        (r"\def\a{1}\edef\b{\a}\def\a{2}", r"\a+\b", "2+1"),
        (r"\def\a{1}{\def\a{2}\gdef\b{3}}", r"\a+\b", "1+3"),
        (r"\def\a{1}\providecommand\a{2}\providecommand\log{3}", r"\a\log", r"1\log"),
        (r"\let\t\phi\let\phi\varphi\let\varphi\t", r"\phi+\varphi", r"\varphi+\phi"),
        (r"\let\old\le\renewcommand\le{\old 2}", r"x\le", r"x\le 2"),
        (r"\let\norm\relax", r"\norm{x}", r"\norm{x}"),
        (r"\DeclareMathOperator*{\tr}{tr}", r"\tr A", r"\operatorname{tr}A"),
        (
            r"\DeclarePairedDelimiter\abs{|}{|}",
            r"\abs{a}\abs*{b}\abs[\big]c",
            r"\left|a\right|\left|b\right|\left|c\right|",
        ),
        (r"\DeclarePairedDelimiterX\ip[2]{(}{)}{#1,#2}", r"\ip*{a}{b}", r"\left(a,b\right)"),
        (r"\DeclarePairedDelimiterXPP\n[1]{P}{[}{]}{_2}{#1}", r"\n{a}", r"P\left[a\right]_2"),
        (
            r"\NewDocumentCommand\f{s o O{2} m}{\IfBooleanTF#1{-}{+}#4\IfValueT{#2}{_#2}^#3}",
            r"\f{a}\f*[i][3]{b}",
            "+a^2-b_i^3",
        ),
        (r"\makeatletter\def\f{\@ifstar\@f g}\def\@f{h}\makeatother", r"\f*+\f", "h+g"),
        (r"\expandafter\def\csname my\endcsname{z}", r"\my\csname my\endcsname", "zz"),
        (r"\def\e{\ifmmode m\else t\fi}", r"\e\text{\e}", r"m\text{t}"),
        (r"\def\e{\ensuremath{x}\xspace}", r"\e+\text{if \e}", r"x +\text{if $x$}"),
        (r"\newif\iflong\longtrue\iflong\def\a{1}\else\def\a{2}\fi", r"\a", "1"),
        (r"\newtoggle{t}\toggletrue{t}", r"\iftoggle{t}{1}{2}", "1"),
        (r"\def\v{0}", r"\ifnum\v=1 a\else b\fi\ifdefined\w c\fi", "b"),
        (r"\newcommand\f[1][]{\ifthenelse{\equal{#1}{}}{E}{E_#1}}", r"\f+\f[x]", "E+E_x"),
        (
            r"\def\l#1{\ifx\l#1\else\expandafter\def\csname c#1\endcsname{\mathcal{#1}}"
            r"\expandafter\l\fi}\l ABC\l",
            r"\cC",
            r"\mathcal{C}",
        ),
        (
            r"\foreach\x in {A,...,Z}{\expandafter\xdef\csname c\x\endcsname{\noexpand\bm{\x}}}",
            r"\cQ",
            r"\bm{Q}",
        ),
        (r"\@tfor\x:=AB\do{\expandafter\edef\csname b\x\endcsname{\x}}", r"\bA\bB", "AB"),
        (r"\usepackage{physics}", r"\norm{x}\qty(a(b))", r"\left\|x\right\|\left(a(b)\right)"),
        (r"\def\abs{A}\usepackage{amsmath,commath}", r"\abs\del{x}", r"A\left(x\right)"),
        ("", r"\norm{x}\cancel{y}", r"\norm{x}\cancel{y}"),
        ("", r"\textcolor{red}{a}\phantom{b}\hspace{-1em}\tag{1}\nicefrac12", r"a \frac{1}{2}"),
        (r"\def\up#1#2{\raisebox{1pt}{$#1\top$}}", r"A^{\mathpalette\up{}}", r"A^{{\top}}"),
        ("", r"\resizebox{1cm}{!}{ $a<b$ }", "{a<b}"),
        ("", r"a<b\hspace{1cm}c<d", r"a<b\quad c<d"),
    ],
)
def test_macros_expand_as_in_tex(read, definitions, used, expected):
    paper = read(definitions + "\n" + lemma(f"${used}$"))
    assert shown(paper.theorems[0].body) == f"${expected}$"
    assert not paper.problems


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\noindent An \emph{even} {\bf num}ber~0.5, i.e.", "An even number 0.5 , i . e ."),
        (r"Erd\H{o}s--R\'enyi's ``na\"{\i}ve''", 'Erdős - Rényi\'s " naïve "'),
        (r"\def\m{Adam\xspace}\m is 5\% % and more" + "\nbetter", "Adam is 5 % better"),
        (r"\(a\) $b$$c$ $$d$$ \[e\]", "$a$ $b$ $c$ $$d$$ $$e$$"),
        (r"$a \text{ if $b$} c$", r"$a \text{ if $b$} c$"),
        (r"\begin{alignat*}{2}a\intertext{so $b$}c\end{alignat*}", "$$a$$ so $b$ $$c$$"),
        (
            r"\begin{subequations}\begin{gather}\begin{cases}a\end{cases}\end{gather}"
            r"\end{subequations}",
            r"$$\begin{cases}a\end{cases}$$",
        ),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}\be x \ee", "$$x$$"),
        (r"\def\[#1\]{\begin{align}#1\end{align}}\[x\]", "$$x$$"),
        (r"\newenvironment{eq}{\equation}{\endequation}\begin{eq}x\end{eq}", "$$x$$"),
        (r"\NewEnviron{eq}{\[\BODY\]}\begin{eq}x\end{eq}", "$$x$$"),
        (
            r"\begin{enumerate}[(a)]\item[(ii)] a \item[If] b\end{enumerate}",
            r"<LIST_BEGINS> <ITEM> a <ITEM> ?\item[If]? b <LIST_ENDS>",
        ),
        ("a\n\n\nb\n\n", "a <PARAGRAPH> b"),
        (r"\citep[p.~3]{k,l}", "<cite k,l>"),
        (r"a\footnote{If $x$.} \sout{not} b", r"a ?\footnote{If $x$.}? ?\sout{not}? b"),
        (r"\begin{figure}x\end{figure}", r"?\begin{figure}?"),
        (r"\verb|$%{| a \url{b%c}", r"?\verb|$%{|? a ?\url{b%c}?"),
        ("\\begin{verbatim}\n$ { \\end{lemma}\n\\end{verbatim} a", "?verbatim text? a"),
        (r"a \begin{comment} $ \end{comment} \iffalse \ifx b\else c\fi \else d\fi", "a d"),
        ("a\x1b", "a ?\ufffd?"),
        (r"\ifpdf a\else b\fi", r"?\ifpdf? a ?\else? b ?\fi?"),
        (r"$\ifpdf 1\fi$", r"?$\ifpdf 1\fi$?"),
    ],
)
def test_text_becomes_pieces(read, text, expected):
    paper = read(lemma(text))
    assert shown(paper.theorems[0].body) == expected
    assert not paper.problems


def test_an_argument_keeps_its_own_lines(read):
    paper = read("\\def\\eq#1{\\[#1\\]}\n" + lemma("\\eq{a\n=b\n<c}"))
    [chain] = paper.theorems[0].body
    assert [chain.place_at(chain.tex.index(sign)).line for sign in "a=<"] == [2, 3, 4]


def test_what_depends_on_an_unknown_conditional_is_in_doubt(read):
    paper = read(
        r"\ifpdf\def\a{1}\def\b{3}\else\def\a{2}\def\b{3}\fi"
        + lemma(r"$\a$ $\b$")
        + rf"\ifpdf {lemma('x')}\fi"
    )
    first, second = paper.theorems
    assert [type(piece) for piece in first.body] == [Foreign, Formula]
    assert not first.problems
    assert "conditional" in second.problems[0].message


def test_results_are_told_by_their_printed_names(read):
    paper = read(
        r"""\newtheorem{a}{Theorem}[section] \newtheorem*{b}{Key Lemma}
        \declaretheorem[name=Corollary,sibling=a]{c} \spnewtheorem{d}[a]{Property}{\bf}{\it}
        \newtcbtheorem[auto counter]{e}{Proposition}{colback=red}{pr}
        \newmdtheoremenv[linewidth=1]{f}{\protect\factname}
        \newenvironment{g}[1]{\begin{a}[#1]}{\end{a}}
        \newenvironment{h}{\noindent\textbf{Claim.}}{}
        \newtheorem{prop}{Open Problem} \newtheorem{asm}{A}"""
        + "".join(rf"\begin{{{name}}}x\end{{{name}}}" for name in [*"abcdfh", "thm*"])
        + r"""\begin{e}{Boxed}{k}x\end{e} \begin{g}{Wrapped}x\end{g}
        \begin{prop}y\end{prop} \begin{asm}z\end{asm}"""
    )
    assert [each.id for each in paper.theorems] == [
        "theorem-1", "key-lemma-1", "corollary-1", "property-1", "fact-1", "claim-1", "theorem-2",
        "pr:k", "theorem-3",
    ]  # fmt: skip
    assert {shown(each.body) for each in paper.theorems} == {"x"}
    assert paper.theorems[1].source == r"\begin{b}x\end{b}"
    assert [each.title for each in paper.theorems[-2:]] == ["Boxed", "Wrapped"]
    assert paper.other_environments == {"prop": 1, "asm": 1}
    assert shown(paper.prose) == "y <PARAGRAPH> z <PARAGRAPH>"


def test_a_reference_has_the_kind_of_what_is_labelled(read):
    paper = read(
        lemma(r"\[x\label{e}\]\begin{itemize}\item\label{i}\end{itemize}\label{own}")
        + lemma(r"\cref{own,e} \eqref{a} \ref{none}", "own")
        + r"\begin{assumption}\[y\label{a}\]\end{assumption}"
    )
    assert [(each.id, each.label) for each in paper.theorems] == [
        ("own", "own"),
        ("lemma-2", "own"),
    ]
    assert shown(paper.theorems[1].body) == "<lemma own> , <equation e> <assumption a> < none>"


def proof(title="", text=r"\[p\]"):
    return "\\begin{proof}" + (f"[{title}]" if title else "") + text + "\\end{proof}\n"


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        (proof(), "b"),
        (proof("Proof sketch"), "b"),
        (r"\proof \[p\]\endproof", "b"),
        (r"\proof \[p\]\qed Then \[q\]", "b"),
        (r"\newenvironment{pf}{{\bf Proof.}}{\qed}\begin{pf}\[p\]\end{pf}", "b"),
        (r"We prove Lemma \ref{b} by Lemma \ref{a}." + proof(), "b"),
        (proof(r"Proof of Lemma~\ref{a}"), "a"),
        (proof(text=r"(of Lemma \ref{a}) \[p\]"), "a"),
        (r"\section{Proof of \cref{a}}" + proof(), "a"),
        (r"\renewcommand\proofname{Proof of \cref{a}}" + proof(), "a"),
        (
            r"\newenvironment{of}[1]{{\em Proof of Lemma \ref{#1}.}}{}\begin{of}{a}\[p\]\end{of}",
            "a",
        ),
        (r"\newtheorem*{of}{Proof of Lemma \ref{a}}\begin{of}\[p\]\end{of}", "a"),
        (r"\section{More}\again*" + proof(), "a"),
        (r"\section{More}" + proof(), None),
        (proof("Proof of Lemma 1"), None),
        (proof(r"Proof of Lemma \ref{unknown}"), None),
        (proof(r"Proof using Lemma \ref{a}"), None),
        (proof(r"Proof of \cref{a,b}"), None),
        (r"We can now prove Lemma \ref{a}." + proof(), None),
        (r"We turn to the proof of the theorem." + proof(), None),
    ],
)
def test_a_proof_goes_to_its_own_result_or_to_none(read, text, owner):
    first = r"\begin{restatable}{lemma}{again}\label{a}x\end{restatable}"
    paper = read(first + lemma("y", "b") + text)
    proved = {each.id: shown(each.proof) for each in paper.theorems if each.proof}
    assert proved == ({owner: "$$p$$"} if owner else {})
    assert len(paper.problems) == (owner is None)


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{exercise}z\end{exercise}" + proof(),
        r"\begin{remark}z" + proof() + r"\end{remark}",
        proof("Proof of Lemma 7", "It is clear."),
    ],
)
def test_other_proofs_are_left_without_a_problem(read, text):
    paper = read(lemma("x") + text)
    assert not paper.theorems[0].proof
    assert not paper.problems


@pytest.mark.parametrize(
    "text",
    [
        "Assume $x>1$." + proof(),
        r"\section{Proofs} Assume $x>1$." + proof(r"Proof of \cref{a}"),
        proof(text="") + proof(),
        proof(r"Proof of the upper bound in \cref{a}"),
        "\\proof\n\n\\[p\\]",
    ],
)
def test_a_proof_that_may_assume_more_begins_with_a_foreign_piece(read, text):
    [result] = read(lemma("x", "a") + text).theorems
    assert [type(piece) for piece in result.proof if not isinstance(piece, Break)] == [
        Foreign,
        Formula,
    ]


def test_a_result_inside_a_proof_is_one_of_its_own(read):
    inner = r"\begin{claim}y\end{claim}" + proof(text="q")
    outer, claim = read(lemma("x") + proof(text=f"a {inner} b")).theorems
    assert shown(outer.proof) == r"a ?\begin{claim}? ?\begin{proof}? b"
    assert shown(claim.proof) == "q"
    assert "inside a proof" in claim.problems[0].message


def test_files_are_followed(read):
    paper = read(
        r"""\documentclass[final]{ours}\usepackage{amsmath, macros}\begin{document}
        \input one \include{one}\subfile{parts/two}\import{parts/}{three.tex}
        \InputIfFileExists{none}{}{\input{five}}\end{document}""",
        {
            "ours.cls": r"\newif\iffinal\DeclareOption{final}{\finaltrue}\ProcessOptions"
            r"\def\section{\@startsection}\def\label#1{}\def\item{\bad} \ifdim $ { \fi",
            "macros.sty": r"\iffinal\newcommand\x{y}\fi",
            "one.tex": lemma(r"$\x$", "one") + proof() + "\\endinput\n" + lemma("no"),
            "parts/two.tex": r"\documentclass[../main]{subfiles}\begin{document}"
            + lemma("b")
            + r"\end{document}",
            "parts/three.tex": r"\subimport{deep/}{four}",
            "parts/deep/four.tex": "\n" + lemma("c"),
            "five.tex": lemma("d"),
        },
    )
    assert [str(each.place) for each in paper.theorems] == [
        "one.tex:1", "parts/two.tex:1", "parts/deep/four.tex:2", "five.tex:1"
    ]  # fmt: skip
    first = paper.theorems[0]
    assert (first.label, shown(first.body), shown(first.proof)) == ("one", "$y$", "$$p$$")
    assert not paper.problems


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("none", "no such file"),
        ("main", "within itself"),
        ("../secret", "outside"),
        ("link", "outside"),
        ("pipe", "not a regular file"),
        ("wide", "UTF-16"),
    ],
)
def test_a_file_that_cannot_be_read_is_a_problem(read, tmp_path, name, reason):
    (tmp_path / "secret.tex").write_text(lemma("secret"))
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "link.tex").symlink_to(tmp_path / "secret.tex")
    os.mkfifo(tmp_path / "paper" / "pipe.tex")
    paper = read(f"\n\\input{{{name}}}" + lemma("x"), {"wide.tex": lemma("y").encode("utf-16")})
    [problem] = paper.problems
    assert reason in problem.message
    assert problem.place == Place("main.tex", 2)
    assert [shown(each.body) for each in paper.theorems] == ["x"]


def test_an_unreadable_root_file_is_refused(read, tmp_path):
    with pytest.raises(InvalidInput, match="no such file"):
        read_paper(tmp_path / "none.tex")
    with pytest.raises(InvalidInput, match="not a regular file"):
        read_paper(tmp_path)
    with pytest.raises(InvalidInput, match="UTF-16"):
        read(lemma("x").encode("utf-16"))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_line_endings_and_a_byte_order_mark_change_nothing(read, ending, encoding):
    text = "% A comment.\n" + lemma("Hölder\n\n$x$")
    assert read(text.replace("\n", ending).encode(encoding)) == read(text)


def test_bad_bytes_are_foreign_where_they_stand(read):
    paper = read(("\n" + lemma("a % é\n") + lemma("é $é$")).encode("latin-1"))
    assert [str(each.place) for each in paper.problems] == ["main.tex:2"]
    assert [shown(each.body) for each in paper.theorems] == ["a", "?\ufffd? ?$\ufffd$?"]


@pytest.mark.parametrize(
    "damaged",
    [
        lemma(r"$\frac{a}{b$"),
        lemma(r"\textbf{a"),
        lemma("a}"),
        lemma("$a"),
        lemma("$a\n\nb"),
        lemma(r"\[a"),
        lemma(r"\begin{align}a"),
        lemma(r"\begin{itemize}\item a"),
        lemma(r"\begin{verbatim}a"),
        lemma(r"\def\p(#1){}\p(a"),
        r"\begin{lemma}a",
        r"\begin{lemma}a\end{theorem}",
    ],
)
def test_what_is_left_open_is_a_problem_of_its_result_only(read, damaged):
    paper = read("\n" + damaged + "\n" + lemma("$x$") + proof())
    first, second = paper.theorems
    assert {problem.place.line for problem in paper.problems} == {2}
    assert set(first.problems) == set(paper.problems)
    assert (shown(second.body), shown(second.proof), second.problems) == ("$x$", "$$p$$", ())


@pytest.mark.parametrize(
    ("definitions", "used"),
    [
        (r"\def\a{\a}", r"\a"),
        (r"\def\a{x\b\b}\def\b{\a}", r"\a"),
        (r"\def\a{{\a}}", r"\a"),
        (r"\def\a#1{\a{#1#1}}", r"\a x"),
        (r"\def\a#1{\a{#1x}}", r"\a x"),
        (r"\def\a#1{#1#1}", r"\a\a"),
        (r"\def\a{\csname\a\endcsname}", r"\a"),
        (r"\def\a#1{\expandafter\a\csname#1#1\endcsname}", r"\a x"),
        (r"\def\a{\ifpdf\a\fi}", r"\a"),
        (r"\def\a{\expandafter\a\a}", r"\a"),
        (r"\newenvironment{a}{\begin{a}}{}", r"\begin{a}"),
    ],
)
def test_a_macro_that_never_stops_is_a_problem_at_each_use(read, definitions, used):
    started = time.process_time()
    paper = read(definitions + "\n" + lemma(f"${used}$") * 1000 + lemma("$x$"))
    assert time.process_time() - started < 3
    *damaged, last = paper.theorems
    assert len(damaged) == 1000
    for each in damaged:
        assert "for ever" in each.problems[0].message
        assert each.problems[0].place == each.place
    assert (shown(last.body), last.problems) == ("$x$", ())


def test_a_macro_may_hold_a_long_text(read):
    paper = read(r"\def\R{\mathbb{R}}\def\all{" + lemma(r"Let $x\in\R$.") * 2000 + r"}\all")
    assert len(paper.theorems) == 2000
    assert not paper.problems


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{center}" * 5000,
        r"\def\a{" + "x " * 5000 + "}" + r"\a" * 5000,
    ],
    ids=["environments", "expansion"],
)
def test_a_paper_past_a_limit_is_refused(read, text):
    with pytest.raises(LimitExceeded, match=r"main\.tex:1: .* limited to"):
        read(text)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "main.tex").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(LimitExceeded, match="bytes"):
        read_paper(tmp_path / "main.tex")


def test_no_damage_crashes_the_reader(read):
    whole = (
        r"\usepackage{physics}\newtheorem{t}{Theorem}\newcommand\f[2][a]{#1+#2}\def\g#1.{#1}"
        r"\newenvironment{w}[1]{\begin{t}[#1]}{\end{t}}\newif\ifa\begin{document}\section{A}"
        r"\begin{w}{T}\label{l}If $\f{x}\text{ or $y$}$,\footnote{\cite{c}} \ifa b\else\g c.\fi"
        "\n\n"
        r"\begin{itemize}\item[a] \'e\end{itemize}\end{w}\input{other}"
        + proof(r"Proof of \ref{l}", r"\begin{align}\frac1\f\intertext{so}\qty(b)\end{align}")
        + r"\begin{restatable}{t}{r}x\end{restatable}\r*\proof\[x\]\end{document}"
    )
    parts = re.findall(r"\\[a-z]+|[a-z]+|.", whole, re.DOTALL)
    spare = parts + sorted(HANDLERS | EXPANDABLE)
    generator = random.Random(0)
    for _ in range(300):
        damaged = list(parts)
        for _ in range(generator.randint(1, 12)):
            at = generator.randrange(len(damaged))
            damaged[at : at + generator.randint(0, 2)] = generator.choices(
                spare, k=generator.randint(0, 2)
            )
        with contextlib.suppress(LimitExceeded):
            paper = read("".join(damaged), {"other.tex": lemma("x")})
            assert len({each.id for each in paper.theorems}) == len(paper.theorems)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"x^2 \le x \tag{if $x\le1$}", r"x^2 \le x \quad \text{if $x\le 1$}"),
        (r"\tag*{$x>1$}a=b\\c=d\tag{a.s.}", r"a=b\quad \text{$x>1$}\\c=d\quad \text{a.s.}"),
        (r"a\tag{$n$ even}", r"a\quad \text{$n$ even}"),
        (r"a\tag{$x\le1$}", r"a\quad \text{$x\le 1$}"),
        (r"a\tag{$\star$}\tag{P1}\tag{Cauchy--Schwarz}\tag{\ref{a:b}'}\tag{$P_\mu$}\tag{2.a}", "a"),
        (r"x \le 2x \;\; y \le 2y", r"x \le 2x \quad y \le 2y"),
        (r"x=1~~~~y=2", r"x=1 \quad y=2"),
        (r"x=a\;\;+b=c\;\;=d", r"x=a\;\;+b=c\;\;=d"),
        (r"x=a\;b=c\;\;d", r"x=a\;b=c\;\;d"),
    ],
)
def test_tags_and_gaps_that_say_something_are_kept(read, typed, expected):
    (result,) = read(lemma(rf"\[{typed}\]")).theorems
    assert shown(result.body) == f"$${expected}$$"


def test_a_condition_in_a_title_or_an_items_mark_is_not_lost(read):
    items = r"\begin{itemize}\item[$x\ge0$] a\item[$(i)$] b\item[$\bullet$] c\end{itemize}"
    (result,) = read(lemma(r"[Case $x\le1$]" + items)).theorems
    assert result.title == r"Case $x\le 1$"
    assert [each.text for each in result.body if isinstance(each, Foreign)] == [r"\item[$x\ge 0$]"]


@pytest.mark.parametrize(
    ("name", "printed", "problems"),
    [
        ("as", r"\textbf{A}\hspace{-3pt}", None),
        ("x", "Hyp.", None),
        ("x", "Asm.", None),
        ("x", "Annahme", None),
        ("hyp", "Foo", None),
        ("property", "P", None),
        ("x", "Property", [False]),
        ("x", "Satz", []),
        ("hyp", "Main Theorem", []),
    ],
)
def test_only_a_known_kind_of_result_surely_asserts_something(read, name, printed, problems):
    paper = read(rf"\newtheorem{{{name}}}{{{printed}}}\begin{{{name}}}$x>0$\end{{{name}}}")
    found = [[each.loses_text for each in result.problems] for result in paper.theorems]
    assert found == ([] if problems is None else [problems])


@pytest.mark.parametrize(
    ("titles", "start"),
    [
        (["[Proof of the first lemma]"], ""),
        (["[Proof of another lemma]"], ""),
        (["[Proof of the first bound]"], ""),
        (["[Proof of the lemma]"], "?"),
        (["", ""], "?"),
        (["[First proof]"], "$"),
        (["[Proof of the second bound]"], "$"),
    ],
)
def test_a_proof_after_two_lemmas_is_the_seconds_only_if_that_is_sure(read, titles, start):
    proofs = "".join(rf"\begin{{proof}}{title}\[p\]\end{{proof}}" for title in titles)
    first, second = read(lemma("x") + lemma("[Second bound]y") + proofs).theorems
    assert (shown(first.proof), shown(second.proof)[:1]) == ("", start)


@pytest.mark.parametrize(
    ("text", "kind", "problems"),
    [
        (
            r"\newtheorem{inner}{Theorem}\newenvironment{custom}[1]"
            r"{\renewcommand\theinner{#1}\inner}{\endinner}\begin{custom}{8}$x$\end{custom}",
            "theorem",
            0,
        ),
        (r"\lemma $x$\endlemma", "lemma", 0),
        (r"\newtheorem{lemma}{Lemma}\lemma $x$\endlemma", "lemma", 0),
        (r"\begin{thmbox}$x$\end{thmbox}\begin{algorithm}y\end{algorithm}", "theorem", 1),
        (r"\begin{thmbox}" + lemma("$x$") + r"\end{thmbox}", "lemma", 0),
    ],
)
def test_a_result_that_begins_in_an_unusual_way_is_found(read, text, kind, problems):
    paper = read(text)
    (result,) = paper.theorems
    assert (result.kind, shown(result.body), len(result.problems)) == (kind, "$x$", problems)
    assert not paper.problems


@pytest.mark.parametrize(
    ("preamble", "expected"),
    [
        (r"\def\k{1}\appto\k{+3}\preto{\k}{2-}\g@addto@macro\k{+4}", "$2-1+3+4$"),
        (r"\AtBeginDocument{\def\k{2}}\AtBeginDocument{\appto\k{+1}}\def\k{0}", "$2+1$"),
        (r"\usepackage{own}\def\k{0}", "$5$"),
        (r"\ifodd\x\AtBeginDocument{\def\k{2}}\fi\def\k{0}", None),
        (r"\def\k{0}\pgfmathsetmacro\k{2}", None),
        (r"\def\k{0}\patchcmd{\k}{0}{2}{}{}", None),
        (r"\newglossaryentry{a}{description={b, c}, name={\ensuremath{y}}}\def\k{\gls{a}}", "$y$"),
        (r"\newacronym{a}{K}{long}\acrodef{b}[L]{long}\def\k{\gls{a}+\ac{b}}", "$K+L$"),
        (r"\acrodef{b}{long}\def\k{\gls{a}}", None),
    ],
)
def test_a_macro_that_is_changed_is_followed_or_in_doubt(read, preamble, expected):
    text = rf"\documentclass{{article}}{preamble}\begin{{document}}" + lemma(r"$\k$")
    (result,) = read(text, {"own.sty": r"\AtBeginDocument{\def\k{5}}"}).theorems
    assert shown(result.body) == expected if expected else isinstance(result.body[0], Foreign)


@pytest.mark.parametrize(
    ("pair", "depth"), [("{}", 99), ("{}", 101), ("{}", 5000), ("()", 101), ("[]", 400)]
)
def test_a_formula_that_is_nested_too_deep_is_a_problem(read, pair, depth):
    paper = read("\n" + lemma(f"${pair[0] * depth}x{pair[1] * depth}$") + lemma("$y$"))
    first, second = paper.theorems
    assert [type(piece) for piece in first.body] == [Foreign]
    assert first.problems == paper.problems
    assert [each.place.line for each in paper.problems] == [2]
    assert (shown(second.body), second.problems) == ("$y$", ())
