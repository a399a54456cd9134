"""Lemma files that point into a paper, and the drafts of them that `referee` writes."""

import subprocess
import sys
import tomllib

import pytest

from margincheck.checks.stored import documents, lemma_files, paper_tables
from margincheck.theory.errors import InvalidInput

PAPER = r"""\begin{lemma}\label{lem:a#1}
Let $x > 0$. Then $x + \frac{1}{x} \ge 2$.
\end{lemma}
\begin{lemma}\label{lem:doubted}
Let $x > 0$ be a frobnicated number. Then $x^3 \ge x$.
\end{lemma}
\begin{lemma}\label{lem:parts}
Let $x$ be a real number.
If $x \ge 1$,
then $x^2 \ge x$.
If $x \le 0$,
then $x^3 \le 0$.
\end{lemma}
\begin{lemma}\label{lem:words}
Every good sheaf is flasque.
\end{lemma}
\begin{lemma}\label{twice} $1 < 2$. \end{lemma}
\begin{lemma}\label{twice} $1 < 3$. \end{lemma}
\begin{lemma}\label{lem:constant} Let $x > 0$. Then $x + \frac{1}{x} \ge c$. \end{lemma}
"""
SOUND = '[a]\ntex = "paper.tex#lem:a#1"\n'


@pytest.fixture
def tables(saved, folder):
    def read(text):
        saved(PAPER, "paper.tex")
        return lemma_files.read_each(folder / saved(text, "lemmas.toml"))

    return read


def test_an_edit_of_the_paper_flips_verify(tables, run, saved):
    tables(SOUND)
    assert run("verify", "lemmas.toml", "--jobs", 1).status == 0
    saved(PAPER.replace(r"\ge 2", r"\ge 3"), "paper.tex")
    ran = run("verify", "lemmas.toml", "--jobs", 1)
    assert (ran.status, "from paper.tex:2" in ran.out) == (1, True)


def test_pytest_collects_a_file_that_has_only_tex(tables):
    tables(SOUND + '[b]\ntex = "paper.tex#lem:doubted"\n[c]\ntex = "paper.tex#lem:words"\n')
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "2 failed, 1 passed" in done.stdout
    assert "Suspect case" in done.stdout


def test_premises_stand_for_the_words_that_were_left_over(tables, run):
    table = '[{}]\ntex = "paper.tex#lem:doubted"\n{}\n'.format
    tables(table("bare", "") + table("none", "if = []") + table("large", 'if = "x >= 1"'))
    found = run("verify", "lemmas.toml", "--jobs", 1, "--json").json["claims"]
    assert [each["verdict"] for each in found] == ["inconclusive", "refuted", "held"]


def test_the_other_keys_work_as_usual(tables, run):
    keys = 'constants = {c = 2}\nexpected = "proved"\ntitle = "Mine"\norigin = "Lemma 7"\n'
    claim = tables(f'[a]\ntex = "paper.tex#lem:constant"\n{keys}')["a"]
    assert (claim.title, claim.origin.reference) == ("Mine", "Lemma 7, paper.tex:19")
    assert (claim.constants, claim.unread) == ({"c": 2}, ())
    assert run("verify", "lemmas.toml", "--jobs", 1).status == 0


def test_each_part_is_a_claim_and_the_paper_is_read_once(tables, monkeypatch):
    read_paper, reads = paper_tables.read_paper, []
    monkeypatch.setattr(paper_tables, "read_paper", lambda x: reads.append(x) or read_paper(x))
    tex = 'tex = "paper.tex#lem:parts"\n'
    found = tables(f"[all]\n{tex}[all.second]\n{tex}part = 2\n")
    assert (list(found), len(reads)) == (["all-1", "all-2", "second"], 1)
    assert found["second"].origin == found["all-2"].origin != found["all-1"].origin


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('tex = "paper.tex"', "give a file and a label"),
        ('tex = "lost.tex#a"', "lost.tex"),
        ('tex = "\\u0000#a"', "give a file and a label"),
        ('tex = "paper.tex#lem:part"', "did you mean lem:parts"),
        ('tex = "paper.tex#twice"', "paper.tex:17 and paper.tex:18 share the label"),
        ('tex = "paper.tex#lem:parts"\npart = 3', "no part 3"),
        ('tex = "paper.tex#lem:parts"\npart = true', "whole number"),
        ('tex = "paper.tex#lem:a#1"\nlet = "x: nonsense"', "nonsense"),
        ('then = "1 < 2"\npart = 1', "needs tex"),
        ("tex = 1", "text in quotes"),
    ],
)
def test_a_faulty_table_is_named_and_spoils_no_other(tables, run, table, words):
    tables(f"{SOUND}[faulty]\n{table}\n")
    assert run("verify", "lemmas.toml").refuses("lemmas.toml, faulty", words)
    assert run("show", "lemmas.toml::a").status == 0


@pytest.mark.parametrize(
    ("keys", "status", "outcome"),
    [
        ("", 3, "1 failed, 1 passed"),
        ('expected = "not read"', 0, "1 passed, 1 skipped"),
        ('expected = "not read"\nlet = "x: real"', 3, "1 failed, 1 passed"),
    ],
)
def test_a_result_that_is_not_read_fails_a_gate_unless_expected(tables, run, keys, status, outcome):
    tables(f'{SOUND}[words]\ntex = "paper.tex#lem:words"\n{keys}\n')
    ran = run("verify", "lemmas.toml", "--jobs", 1, "--json")
    assert (ran.status, len(ran.json["claims"])) == (status, 1)
    assert "words: paper.tex:14: it was not read" in ran.json["not_read"][0]
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert outcome in done.stdout


def test_a_draft_fails_if_a_part_that_it_checked_can_no_longer_be_read(run, saved):
    paper = r"\begin{lemma}\label{a} For $x > 0$, $x \le 2x$. This is sharp. \end{lemma}"
    run("referee", saved(paper, "paper.tex"), "--draft", "d.toml", "--jobs", 1)
    assert run("verify", "d.toml::a", "--jobs", 1).status == 0
    saved(paper.replace("2x", r"\int x"), "paper.tex")
    assert run("verify", "d.toml").refuses("was not read")


def test_a_draft_needs_a_missing_declaration_once(run, saved, folder):
    paper = r"\begin{lemma}\label{a} $\gamma + 1/\gamma \ge 2$. \end{lemma}"
    run("referee", saved(paper, "paper.tex"), "--draft", "d.toml", "--jobs", 1)
    assert run("verify", "d.toml").refuses("gamma is not declared")
    with (folder / "d.toml").open("a") as draft:
        draft.write('let = ["gamma: positive"]\n')
    assert run("verify", "d.toml", "--jobs", 1).status == 0
    saved(paper.replace("1/", "1/2 \\cdot 1/"), "paper.tex")
    assert run("verify", "d.toml", "--jobs", 1).status == 1


def test_only_a_table_with_tex_loads_the_reader_of_papers(saved):
    saved('[a]\nthen = "1 < 2"\n', "l.toml")
    program = (
        "import sys; from margincheck.cli.main import main; main(['list', 'l.toml']);"
        "sys.exit(any('.papers' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_a_draft_points_into_the_paper_from_wherever_it_is_put(run, saved, folder):
    (folder / "deep" / "down").mkdir(parents=True)
    (folder / "link").symlink_to(folder / "deep" / "down")
    ran = run("referee", saved(PAPER, "a#b.tex"), "--draft", "link/new/d.toml", "--seconds", 1)
    draft = folder / "link" / "new" / "d.toml"
    found = tomllib.loads(draft.read_text())
    assert "7 results" in ran.out
    assert len(found) == 7
    assert [name for name, table in found.items() if set(table) != {"tex"}] == ["lem:words"]
    assert '# let = ["x: real"]' in draft.read_text()
    assert run("verify", f"{draft}::lem:a#1", "--jobs", 1).status == 0


def test_a_label_cannot_break_out_of_the_draft(run, saved, folder):
    label = 'a"]\n[b] then = "1 < 0" \x1b \x7f \u2028'
    text = f"\\begin{{lemma}}[{{{label}}}]\\label{{{label}}} $1 <\n2$. \\end{{lemma}}"
    run("referee", saved(text, "paper.tex"), "--draft", "d.toml", "--jobs", 1)
    (claim,) = lemma_files.read(folder / "d.toml").values()
    assert claim.origin.reference.startswith("paper.tex:")


def test_a_draft_never_replaces_anything(run, saved, folder):
    saved("mine", "d.toml")
    (folder / "link.toml").symlink_to("nowhere.toml")
    for name in ("d.toml", "link.toml"):
        assert run("referee", "not even read.tex", "--draft", name).refuses(name, "exists")
        with pytest.raises(InvalidInput, match="exists"):
            documents.create(folder / name, "a draft")
    assert ((folder / "d.toml").read_text(), (folder / "nowhere.toml").exists()) == ("mine", False)
