"""What LaTeX and common packages define, as far as it bears on meaning. A paper may redefine it."""


def _vanishing(specifications: dict[str, str]) -> str:
    return "".join(
        rf"\NewDocumentCommand\{name}{{{arguments}}}{{}}"
        for arguments, names in specifications.items()
        for name in names.split()
    )


ALWAYS = _vanishing({
    "": """nonumber notag qedhere protect makeatletter makeatother empty
        @empty noexpand protected phantomsection IEEEnonumber IEEEyesnumber IEEEQEDhere delimsize
        normalcolor""",
    "o": "allowdisplaybreaks displaybreak linebreak nolinebreak pagebreak nopagebreak",
    "m": """phantom hphantom vphantom theoremstyle pagestyle thispagestyle bibliographystyle
        bibliography nocite stepcounter refstepcounter hypersetup tikzset lstset pgfplotsset
        usetikzlibrary graphicspath pagenumbering noeqref mathtoolsset includeonly @gobble
        AtEndDocument typeout linespread""",
    "s m": "vspace enlargethispage",
    "o m": "color index setlist captionsetup",
    "m o": "newcounter",
    "m m": """setlength addtolength setcounter addtocounter numberwithin markboth fontsize
        PassOptionsToPackage @gobbletwo""",
    "m m m": "addcontentsline definecolor crefname Crefname",
    "m o m": "newcolumntype",
}) + r"""
\let\bgroup={ \let\egroup=} \let\sp=^ \let\sb=_ \let\repeat\fi
\def\@firstofone#1{#1} \def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2}
\def\@namedef#1{\expandafter\def\csname#1\endcsname} \def\@nameuse#1{\csname#1\endcsname}
\def\csdef#1{\expandafter\def\csname#1\endcsname} \def\csuse#1{\csname#1\endcsname}
\def\detokenize#1{#1} \def\texorpdfstring#1#2{#1}
\def\csgdef#1{\expandafter\gdef\csname#1\endcsname}
\let\AtEndOfPackage\@firstofone \let\AtEndOfClass\@firstofone
\def\mathchoice#1#2#3#4{#1} \def\proofname{Proof}
\NewDocumentCommand\textcolor{o m m}{#3} \NewDocumentCommand\colorbox{o m m}{#3}
\NewDocumentCommand\mathcolor{o m m}{#3} \NewDocumentCommand\parbox{o o o m m}{{#5}}
\NewDocumentCommand\resizebox{s m m m}{\mbox{#4}} \NewDocumentCommand\scalebox{m o m}{\mbox{#3}}
\NewDocumentCommand\raisebox{m o o m}{\mbox{#4}} \def\mathpalette#1#2{#1\relax{#2}} \def\m@th{}
\NewDocumentCommand\hyperref{o m}{#2}
\def\crefrange#1#2{\ref{#1} to \ref{#2}} \let\Crefrange\crefrange
\def\nicefrac#1#2{\frac{#1}{#2}} \let\sfrac\nicefrac
\excludecomment{comment}
"""  # fmt: skip

_BRACKETS = r"""
\def\@bracketed#1{\@ifnextchar({\@round{#1}}{\@ifnextchar[{\@square{#1}}{#1}}}
\NewDocumentCommand\@round{m r()}{#1\left(#2\right)}
\NewDocumentCommand\@square{m r[]}{#1\left[#2\right]}
"""

OF_PACKAGES = {
    "physics": _BRACKETS + r"""
        \DeclarePairedDelimiter\norm{\|}{\|} \DeclarePairedDelimiter\abs{|}{|}
        \DeclarePairedDelimiter\pqty{(}{)} \DeclarePairedDelimiter\bqty{[}{]}
        \DeclarePairedDelimiter\Bqty{\{}{\}} \DeclarePairedDelimiter\vqty{|}{|}
        \NewDocumentCommand\@bars{r||}{\left|#1\right|}
        \def\qty{\@ifnextchar\bgroup\Bqty{\@ifnextchar|\@bars{\@bracketed{}}}} \let\quantity\qty
        \DeclareMathOperator\tr{tr} \DeclareMathOperator\Tr{Tr} \let\trace\tr \let\Trace\Tr
        \DeclareMathOperator\rank{rank} \DeclareMathOperator\erf{erf}
        \NewDocumentCommand\vb{s m}{\mathbf{#2}} \def\order#1{\mathcal{O}\left(#1\right)}
    """,
    "commath": r"""
        \DeclarePairedDelimiter\norm{\|}{\|} \DeclarePairedDelimiter\abs{|}{|}
        \DeclarePairedDelimiter\del{(}{)} \DeclarePairedDelimiter\sbr{[}{]}
        \DeclarePairedDelimiter\cbr{\{}{\}} \let\set\cbr \let\envert\abs \let\enVert\norm
        \DeclarePairedDelimiter\intoo{(}{)} \DeclarePairedDelimiter\intcc{[}{]}
        \DeclarePairedDelimiter\intoc{(}{]} \DeclarePairedDelimiter\intco{[}{)}
        \def\dif{\mathrm{d}}
        \def\thmref#1{Theorem~\ref{#1}} \def\lemref#1{Lemma~\ref{#1}}
    """,
    "mleftright": r"\let\mleft\left \let\mright\right \def\mleftright{}",
}  # fmt: skip
