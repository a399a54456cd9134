"""The commands and environments that LaTeX and its common packages give a meaning."""


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


HEADINGS = commands("part chapter section subsection subsubsection paragraph subparagraph")
REFERENCES = commands(
    "ref eqref cref Cref autoref Autoref vref Vref pageref nameref labelcref prettyref subref"
)
CITATIONS = commands(
    """cite citep citet Citep Citet citealp citealt citeauthor citeyear citeyearpar citenum
    parencite textcite Textcite autocite footcite shortcite newcite"""
)
# No definition changes these, since we find the structure of a paper by them.
STRUCTURAL = (
    HEADINGS
    | REFERENCES
    | CITATIONS
    | commands(
        r"""begin end item label proof endproof left right par \ input include def let
        newcommand renewcommand newtheorem newenvironment usepackage document enddocument
        footnote relax else fi ensuremath"""
    )
)
# These print nothing that bears on the meaning of text. Any group after them is read as text.
PLAIN = commands(
    r"""emph textit textbf textrm textsf texttt textsc textsl textup textmd textnormal text mbox
    hbox fbox underline uline em it bf rm sf tt sc sl itshape bfseries rmfamily sffamily ttfamily
    scshape slshape upshape mdseries normalfont tiny scriptsize footnotesize small normalsize
    large Large LARGE huge Huge noindent indent centering raggedright raggedleft sloppy fussy
    boldmath unboldmath selectfont unskip ignorespaces ignorespacesafterend leavevmode nobreak
    allowbreak - / @ ! qed QED qedsymbol maketitle tableofcontents appendix frontmatter
    mainmatter backmatter onecolumn twocolumn FloatBarrier singlespacing onehalfspacing
    doublespacing strut null centerline"""
)
SPACES = commands(
    r"""\ , ; : quad qquad space enspace enskip thinspace hfill hfil vfill newline smallskip
    medskip bigskip smallbreak medbreak bigbreak newpage clearpage cleardoublepage break"""
) | {"\\ ", "~", " "}
# A style file's definitions of these are about layout, and are not taken.
LAYOUT = (
    PLAIN
    | SPACES
    | commands(
        """caption title author date thanks and And AND hspace vspace footnotetext footnotemark
        bibliography bibliographystyle [ ] ( ) tag nonumber notag qedhere equation endequation
        eqnarray endeqnarray addcontentsline color textcolor url href"""
    )
)
# A style file's macro that has one of these in it is not expanded.
LOW_LEVEL = commands(
    """vbox vtop setbox ifdim ifvmode ifhmode ifvoid advance multiply hrule vrule catcode
    futurelet afterassignment aftergroup halign write openout @startsection newbox newdimen
    lastskip penalty list trivlist @float lowercase"""
)
# These exist without any definition in the paper, which matters to \providecommand and \ifdefined.
STANDARD = commands(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu
    xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta
    Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell arccos arcsin arctan arg cos cosh cot coth csc
    deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min Pr sec sin sinh sup tan
    tanh le leq ge geq ne neq ll gg in notin subset subseteq supset prec preceq succ succeq sim
    approx equiv to iff implies sum prod int frac tfrac dfrac binom sqrt cdot times div pm mp
    vec hat bar tilde dot ddot widehat widetilde overline mathbb mathbf mathcal mathrm mathsf
    boldsymbol operatorname langle rangle lceil rceil lfloor rfloor lvert rvert lVert rVert vert
    Vert mid top perp infty partial nabla forall exists Re Im mod bmod pmod"""
)

DISPLAYS = words(
    """equation align alignat xalignat xxalignat flalign eqnarray gather multline displaymath
    IEEEeqnarray dmath empheq"""
)
LISTS = words(
    """itemize enumerate description compactitem compactenum compactdesc inparaenum inparaitem
    asparaenum asparaitem list"""
)
PLAIN_ENVIRONMENTS = words(
    """center flushleft flushright quote quotation small footnotesize scriptsize tiny normalsize
    large Large em it bf itshape sloppypar subequations abstract minipage samepage trivlist
    mdframed framed shaded tcolorbox leftbar appendix appendices subappendices multicols spacing
    singlespace onehalfspace doublespace adjustwidth widetext allowdisplaybreaks"""
)
# What is in these is no part of the running text.
FLOATS = words(
    """figure table algorithm algorithm2e algorithmic tabular tabularx longtable wrapfigure
    wraptable subfigure sidewaystable marginfigure thebibliography"""
)
# What is in these is not even LaTeX as we read it.
RAW_ENVIRONMENTS = words(
    """tikzpicture pgfpicture picture pspicture tikzcd verbatim Verbatim BVerbatim LVerbatim
    lstlisting minted alltt filecontents CCSXML"""
)
# The arguments that an environment takes: o is one in brackets, and m one in braces.
ENVIRONMENT_ARGUMENTS = {
    "alignat": "m", "xalignat": "m", "xxalignat": "m", "IEEEeqnarray": "om", "dmath": "o",
    "empheq": "om", "minipage": "ooom", "mdframed": "o", "tcolorbox": "o", "multicols": "m",
    "spacing": "m", "adjustwidth": "mm", "list": "mm", "tabular": "om", "tabularx": "mom",
    "longtable": "om", "leftbar": "o",
}  # fmt: skip

# A class may define these environments, so they need no \newtheorem.
USUAL_RESULTS = {
    "theorem": "theorem", "thm": "theorem", "lemma": "lemma", "lem": "lemma",
    "proposition": "proposition", "prop": "proposition", "corollary": "corollary",
    "cor": "corollary", "claim": "claim", "fact": "fact", "conjecture": "conjecture",
    "observation": "observation",
}  # fmt: skip
USUAL_ASIDES = {
    "definition": "definition", "defn": "definition", "assumption": "assumption",
    "remark": "remark", "rem": "remark", "example": "example", "exercise": "exercise",
    "problem": "problem", "note": "note", "question": "question", "solution": "solution",
}  # fmt: skip
# A result is taken to assert something only if its printed name has one of these words.
RESULT_WORDS = frozenset(USUAL_RESULTS.values()) | words(
    """result sublemma subclaim metatheorem inequality identity satz hilfssatz korollar folgerung
    behauptung théorème theoreme lemme corollaire teorema lema corolario corollario proposición
    proposizione теорема лемма следствие"""
)
# These stand for an aside as the first word of a printed name, or as an environment's name.
OTHER_NAMES_OF_ASIDES = {
    name: kind
    for kind, others in {
        "assumption": """as ass asm asmp assm assn assu assum assump assumpt asp asu annahme
            voraussetzung supuesto suposición assunzione предположение""",
        "hypothesis": "hyp hypo hypoth hypothese hypothèse hipótesis ipotesi",
        "condition": "cond cnd condn bedingung condición condizione условие",
        "definition": "def defi defin dfn df definizione определение",
        "remark": "rmk rk rema remk bem anmerkung osservazione замечание",
        "example": "ex exa exam exm exmp expl bsp esempio пример",
    }.items()
    for name in others.split()
}
# An environment whose printed name has one of these words asserts nothing.
ASIDE_WORDS = words(
    """definition defn def assumption remark example exercise problem note notation question
    solution answer condition hypothesis hypotheses axiom convention algorithm protocol procedure
    construction case step comment setting setup model task goal homework hint counterexample
    discussion intuition warning experiment game postulate requirement criterion reminder
    acknowledgement acknowledgment summary idea définition remarque exemple exercice hypothèse
    bemerkung beispiel aufgabe definición ejemplo"""
)
PROOFS = words("proof Proof pf IEEEproof proofof proofsketch sketch prf demo")

# These are the conditionals of TeX itself, which \fi ends.
CONDITIONALS = commands(
    """if ifx ifnum ifdim ifodd ifcase ifcat iftrue iffalse ifmmode ifhmode ifvmode ifinner ifvoid
    ifhbox ifvbox ifeof ifdefined ifcsname ifunknown"""
)
