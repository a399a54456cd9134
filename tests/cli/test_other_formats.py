"""Matrix Market, ARFF and aligned text give the numbers that they hold, or name the line."""

import pytest

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC = GENERAL.replace("general", "symmetric")
WHOLE = GENERAL.replace("real", "integer")
ARRAY = "%%MatrixMarket matrix array real "
ARFF = "@relation r\n@attribute a numeric\n@attribute b numeric\n"
CLASSES = "@attribute class {red,'dark red',grün}\n@data\n"


@pytest.fixture
def staircase(run, saved):
    def of(content, name="data.csv", *flags):
        ran = run("dimension", saved(content, name), *flags, "--json")
        assert ran.status == 0, ran.err
        return ran.json["rows"], ran.json["staircase"]

    return of


def test_a_last_line_without_a_newline_does_not_crash_the_process(spawn, saved):
    ran = spawn("dimension", saved(f"{GENERAL}2 2 2\n1 1 3\n2 2 4 ", "x.mtx"), "--json")
    assert (ran.status, ran.json["rows"]) == (0, 2)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (f"{GENERAL}2 2 3\n1 1 1.5D+03\n1 2 -2.5d-1\n2 1 -.25", []),
        (f"{GENERAL}2 2 3\n1 1 +1.5e+3 % large\n\n% next\n1 2 -0.25\n2\t1\t-0.25\n", []),
        (f"{GENERAL}2 2 3\n1 1 1500\n1 2 -0,25\n2 1 -0,25\n", ["--decimal", ","]),
        (f"\ufeff{SYMMETRIC.lower()}% é\n\n2 2 2\n1 1 1500\n2 1 -0.25\n".replace("\n", "\r\n"), []),
        (f"{SYMMETRIC}2 2 2\n1 1 1500\n1 2 -0.25\n", []),
        ("%%MatrixMarket matrix array real general\n2 2\n1.5D3\n-0.25\n-0.25\n0", []),
    ],
)
def test_matrix_market_gives_the_numbers_that_were_written(staircase, content, flags):
    assert staircase(content, "x.mtx", *flags) == staircase("1500,-0.25\n-0.25,0\n")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{GENERAL}2 2 2\n1 1 1,9\n2 2 2,9\n", ["line 3", "--decimal ,"]),
        (f"{GENERAL.replace('real', 'integer')}% c\n2 2 2\n1 1 1\n2 2 2.9\n", ["line 5", "whole"]),
        (f"{GENERAL}2 2 2\n1 1 1\n2 2 2 7\n", ["line 4"]),
        (f"{GENERAL}2 2 2\n1 1 50%\n2 2 2\n", ["line 3"]),
        (f"{GENERAL}2 2 2\n1 1.5 1\n2 2 2\n", ["line 3"]),
        (f"{GENERAL}2 2 2\n1 1 1.0-100\n2 2 2\n", ["line 3"]),
        (f"{GENERAL}2 2 2\n1 1 1\n2 2 1e-400\n", ["line 4", "1e-300"]),
        (f"{GENERAL}2 2 2\n1 1 1\n3 2 1\n", ["ine 4"]),
        (f"{GENERAL}2 2\n1 1 1\n", ["line 2"]),
        (f"{GENERAL.replace('real', 'pattern')}2 2 1\n1 1 5\n", ["line 3"]),
        (f"{GENERAL.replace('real', 'complex')}2 2 1\n1 1 5 1\n", ["complex"]),
        (f"{SYMMETRIC}2 2 3\n1 1 1\n1 2 5\n2 1 5\n", ["lines 4 and 5", "both triangles"]),
        (f"{SYMMETRIC}3 2 1\n1 1 1\n", ["line 2", "square"]),
        (f"{GENERAL.replace('general', 'skew-symmetric')}2 2 1\n1 1 1\n", ["line 3", "diagonal"]),
        ("%%MatrixMarket matrix array real general\n2 2\n1 2\n3 4\n5\n6\n", ["line 3"]),
        ("2 2 1\n1 1 1\n", ["line 1"]),
        (f"{ARRAY}symmetric\n3 3\n5\n1\n2\n", ["cut short", "6 entries", "only 3"]),
        (f"{ARRAY}symmetric\n2 2\n5\n1\n% more\n2\n7\n", ["line 7", "too many"]),
        (f"{ARRAY}hermitian\n2 2\n5\n1\n", ["cut short", "3 entries"]),
        (f"{ARRAY}skew-symmetric\n3 3\n5\n1\n", ["cut short", "3 entries"]),
        (f"{ARRAY}skew-symmetric\n2 2\n5\n1\n", ["line 4", "too many"]),
        (f"{ARRAY}general\n2 2\n", ["cut short", "only 0"]),
        (f"{SYMMETRIC}2 2 2\n1 1 1\n", ["cut short", "2 entries"]),
        (f"{GENERAL}2 2 1\n1 1 1\n2 2 1\n", ["line 4", "too many"]),
        (f"{WHOLE}1 1 2\n1 1 {9 * 10**18}\n1 1 {9 * 10**18}\n", ["given twice", "int64"]),
        (f"{ARRAY}upper\n1 1\n1\n", ["upper", "skew-symmetric"]),
        ("%%MatrixMarket matrix array pattern general\n1 1\n", ["must have numbers"]),
    ],
)
def test_matrix_market_that_would_be_misread_is_refused(run, saved, content, words):
    assert run("dimension", saved(content, "x.mtx")).refuses(*words)


@pytest.mark.parametrize(
    ("content", "words"),
    [(f"{ARRAY}general\n0 3\n", "no rows"), (f"{GENERAL}3 0 0\n", "no columns")],
)
def test_an_empty_matrix_is_refused_and_does_not_kill_the_process(spawn, saved, content, words):
    assert spawn("dimension", saved(content, "x.mtx")).refuses("line 2", words)


@pytest.mark.parametrize(
    ("content", "whole"),
    [
        ("symmetric\n2 2\n5\n\n1 % below\n2\n", "5,1\n1,2\n"),
        ("skew-symmetric\n3 3\n1\n2\n3", "0,-1,-2\n1,0,-3\n2,3,0\n"),
    ],
)
def test_one_triangle_of_an_array_gives_the_whole(staircase, content, whole):
    assert staircase(ARRAY + content, "x.mtx") == staircase(whole)


def test_an_entry_given_twice_is_added_up_with_a_warning(run, saved, staircase):
    content = f"{GENERAL}2 2 3\n1 1 1\n2 2 4\n1 1 2\n"
    assert staircase(content, "x.mtx") == staircase("3,0\n0,4\n")
    assert "lines 3 and 5" in run("dimension", "x.mtx").err


@pytest.mark.parametrize(
    "content",
    [
        f"{ARFF}{CLASSES}1,2.9,red\n3,4,'dark red'\n5,1,grün\n",
        f"{ARFF}{CLASSES}1\t2.9\tred\n% none\n3\t4\t'dark red'\n\n5\t1\t?",
        f"{ARFF}{CLASSES}1 2.9 red\n3  4 'dark red' % a, b\n5 1 ?\n",
        f"{ARFF}@attribute note string\n@data\n1 2.9 'a, b'\n3\t4\t'c, d'\n5 1 d\n",
        f"{ARFF}@attribute note string\n@data\n1,2.9,'a, b'\n3,4,\"c\"\n5, 1, d,\n",
        f"{ARFF}@attribute day date 'yyyy-MM'\n@data\n1,2.9,2020-01\n3,4,2020-02\n5,1,2020-03\n",
        f"{ARFF}{CLASSES}1,2.9,red % it's, {{5}}\n3,4,'dark red'%b\n5\t1\tred\t% a, b\n",
        f"{ARFF}@attribute s string\n@data\n1,2.9,'5%' % a\n3,4,\"%\"\n5,1,'it\\'s 5%', % c\n",
        f"{ARFF}@attribute c {{x,'5%}}'}} % or {{z}}\n@data\n1,2.9,x\n3,4,'5%}}'\n5,1,x\n",
        "% about\n@RELATION two words\n@ATTRIBUTE\t'a b'\tREAL % cm\n@attribute c integer\n"
        "@attribute d {x, y}\n@DATA\n1,2.9,x\n3,4,y\n5,1,x\n",
    ],
)
def test_arff_gives_the_numbers_that_were_written(staircase, content):
    assert staircase(content, "x.arff", "--drop", -1) == staircase("1,2.9\n3,4\n5,1\n")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("3,4,red,{5}", "weight"),
        ("3,4,red,7", "3 cells"),
        ("3,4", "3 cells"),
        ("3,?,red", "column 2 (b)"),
        ("3,4x,red", "column 2 (b)"),
        ("3,1_0,red", "column 2 (b)"),
        ("3,4,blue", "does not list"),
        ("3,4,'red", "cannot be read"),
        ("{0 3, 1 4}", "sparse"),
    ],
)
def test_a_faulty_row_of_arff_is_refused_with_its_line(run, saved, row, words):
    name = saved(f"{ARFF}{CLASSES}1,2,red\n{row}\n5,1,red\n", "x.arff")
    assert run("dimension", name, "--label", "class").refuses("line 7", words)


def test_a_row_above_the_data_mark_is_not_dropped(run, saved):
    assert run("dimension", saved(f"{ARFF}1,2\n@data\n3,4\n", "x.arff")).refuses("line 4")


def test_a_quoted_label_names_its_class(run, saved):
    rows = "".join(f"{i},1,'dark red'\n-{i},1,grün\n" for i in range(1, 9))
    flags = ["--label", "class", "--positive", "dark red", "--gamma", 1, "--learner", "mean"]
    ran = run("complexity", saved(ARFF + CLASSES + rows, "x.arff"), *flags, "--jobs", 1)
    assert "class dark red (8 rows)" in ran.out


@pytest.mark.parametrize("gap", ["\t\t", " \t", "\t  \t"])
def test_columns_aligned_with_tabs_are_read_with_the_flag_that_the_refusal_names(
    run, saved, staircase, gap
):
    content = f"1.5\t2.5\t1\n3.5\t\t0.5\t2\n2.5\t4.5\t1\n0.5\t1.5{gap}2\n"
    assert run("dimension", saved(content, "x.txt")).refuses("--delimiter space")
    clean = staircase("1.5,2.5,1\n3.5,0.5,2\n2.5,4.5,1\n0.5,1.5,2\n")
    assert staircase(content, "x.txt", "--delimiter", "space") == clean


@pytest.mark.parametrize(
    "heading", ["run,2020,2021\nid,a,b\nunit,mm,kg\n", "a,b,c\n1,2,kg\n", "3,3\n"]
)
def test_a_refusal_of_several_header_rows_names_the_rows_to_skip(run, saved, staircase, heading):
    body, count = "1,2,3\n4,5,6\n7,8,10\n", heading.count("\n")
    assert run("dimension", saved(heading + body)).refuses(f"--skip-rows {count}")
    assert staircase(heading + body, "x.csv", "--skip-rows", count) == staircase(body)
