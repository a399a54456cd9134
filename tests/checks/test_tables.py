import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_digits

GAMMAS = ["--gamma", "0.01", "--gamma", "0.1", "--gamma", "1", "--gamma", "10"]
CLEAN = "a,b,c\n1.5,2.25,-3\n4,0.5,6.75\n-7.5,8,0.125\n2,1.5,1\n"
BODY = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = BODY.splitlines()


def ks(ran):
    assert ran.status == 0, ran.err
    return [result["k_gamma"] for result in ran.json["results"]]


def reading(ran):
    assert ran.status == 0, ran.err
    return ran.json["rows"], ran.json["columns"], ran.json["staircase"]


@pytest.fixture(scope="module")
def digits():
    found = load_digits()
    return pd.DataFrame(found.data).add_prefix("p").assign(label=found.target)


WRITERS = {
    "x.csv": lambda frame, name: frame.to_csv(name, index=False),
    "indexed.csv": lambda frame, name: frame.to_csv(name),
    "x.tsv.gz": lambda frame, name: frame.to_csv(name, sep="\t", index=False),
    "comma.csv": lambda frame, name: frame.to_csv(name, sep=";", decimal=",", index=False),
    "x.parquet": lambda frame, name: frame.sample(frac=1, random_state=0).to_parquet(name),
    "x.npy": lambda frame, name: np.save(name, np.ascontiguousarray(frame)),
    "fortran.npy": lambda frame, name: np.save(name, np.asfortranarray(frame, ">f4")),
    "x.npz": lambda frame, name: np.savez_compressed(name, frame.to_numpy(np.uint8)),
    "sparse.npz": lambda frame, name: sparse.save_npz(name, sparse.csr_array(frame.to_numpy())),
}


@pytest.mark.parametrize("name", WRITERS)
def test_digits_in_every_format(run, digits, name):
    WRITERS[name](digits, name)
    ran = run("dimension", name, *GAMMAS, "--label", -1, "--json")
    assert (ks(ran), ran.json["rows"], ran.json["columns"]) == ([58, 51, 34, 6], 1797, 64)


def test_libsvm_and_embeddings(run, digits):
    pixels = digits.drop(columns="label").to_numpy()
    dump_svmlight_file(pixels, digits.label, "x.libsvm")
    pd.DataFrame({"text": "t", "embedding": list(pixels)}).to_parquet("x.parquet")
    assert ks(run("dimension", "x.libsvm", *GAMMAS, "--json")) == [58, 51, 34, 6]
    assert ks(run("dimension", "x.parquet", "--drop", "text", *GAMMAS, "--json")) == [58, 51, 34, 6]


@pytest.mark.parametrize("header", [True, False])
def test_a_label_or_row_number_left_in_is_warned_of(run, digits, header):
    digits.to_csv("labelled.csv", index=False, header=header)
    digits.drop(columns="label").reset_index().to_csv("numbered.csv", index=False, header=header)
    ran = run("dimension", "labelled.csv", *GAMMAS, "--json")
    assert (ks(ran), "looks like a label" in ran.err) == ([59, 52, 35, 6], True)
    assert "looks like a row number" in run("dimension", "numbered.csv", *GAMMAS).err


AS_PEOPLE_SAVE_IT = {
    "no header": BODY,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "a byte-order mark": "\ufeff" + BODY,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN.strip(),
    "a title": "Measurements, May 2020\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n4", "\n\n,,\n4") + "\n\n",
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "a trailing delimiter": CLEAN.replace("\n", ",\n"),
    "pandas' index": ",a,b,c\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS)),
    "R's write.csv": '"","a","b","c"\n' + "".join(f'"{i}",{r}\n' for i, r in enumerate(ROWS, 1)),
    "R's write.table": "a,b,c\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS, 1)),
}


@pytest.mark.parametrize("text", AS_PEOPLE_SAVE_IT.values(), ids=list(AS_PEOPLE_SAVE_IT))
def test_a_file_as_people_save_it_gives_the_clean_result(run, saved, text):
    clean = reading(run("dimension", saved(CLEAN), "--json"))
    assert clean[:2] == (4, 3)
    assert reading(run("dimension", saved(text), "--json")) == clean


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_standard_input(spawn, packed):
    ran = spawn("dimension", "-", "--gamma", "0.5", "--json", input=packed(b"3,0\n3,1\n3,-1\n"))
    assert ks(ran) == [2]


@pytest.mark.parametrize(
    ("text", "input", "gamma", "k"),
    [
        ("1000\n" + "0.001\n" * 1000, "spectrum", "1", 1),
        (",".join(["0.01"] * 10), "spectrum", "0.1", 5),
        ("1e9,1e9\n1000000002,999999998\n", "rows", "1", 2),
        ("1e10,1e10,0\n1e10,2e10,1e10\n0,1e10,1e10\n", "covariance", "1", 2),
    ],
    ids=["spike", "hundredths", "huge rows", "huge covariance"],
)
def test_decimals_are_exact(run, saved, text, input, gamma, k):
    ran = run("dimension", saved(text), "--input", input, "--gamma", gamma, "--json")
    assert (ks(ran), ran.err) == ([k], "")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["empty"]),
        ("a,b\n", ["no row"]),
        ("1,2\n3\n4,5\n", ["ragged", "line 2"]),
        ("a,b\n1,2\n3,\n", ["row 2", "column 2 (b)", "empty"]),
        ("1,2\n3,NaN\n", ["row 2", "column 2"]),
        ("1,2\ninf,4\n", ["row 2", "column 1"]),
        ("x,kind\n1,cat\n2,dog\n", ["column 2 (kind)", "--label"]),
        ("a;b\n1.234;2\n5.678;3\n", ["thousands", "--decimal"]),
        ("x\n1,5\n2,5\n", ["--delimiter", "--decimal"]),
        ("größe,b\n1,2\n".encode("cp1252"), ["--encoding"]),
        ("1.5,2.5\n" * 30_000 + "1,oops\n", ["row 30001", "column 2"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_or_ambiguous_file_gets_its_cause(run, saved, content, words):
    assert run("dimension", saved(content), "--gamma", 1).refuses(*words)


def test_other_refusals(run, saved):
    np.save("objects.npy", np.array([{}, {}]), allow_pickle=True)
    np.savez("two.npz", a=np.eye(2), b=np.eye(2))
    assert run("dimension", "objects.npy").refuses("real numbers")
    assert run("dimension", "two.npz").refuses("--array", "a, b")
    assert run("dimension", "missing.csv").refuses("missing.csv")
    assert run("dimension", saved("junk", "x.parquet")).refuses("x.parquet")
    assert run("dimension", saved(CLEAN), "--gamma", "-1").refuses("positive")
    assert run("dimension", saved(CLEAN), "--label", "z").refuses("no column 'z'")
    assert run("dimension", saved(CLEAN), "--plot", "x.doc").refuses(".png")


def test_the_output_says_what_was_done(run, folder, digits):
    digits.head(100).to_csv("x.csv", index=False)
    ran = run(
        "dimension", "x.csv", "--label", "Label", "--gamma", 1, "--standardize", "--plot", "k.svg"
    )
    assert "100 rows and 64 columns used; columns standardised" in ran.out
    assert "too few" in ran.out
    assert "γ²k" in (folder / "k.svg").read_text(encoding="utf-8")
