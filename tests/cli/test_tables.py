import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_digits
from xopen import xopen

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


SPACED = BODY.replace(",", " ")
ENTRIES = [(i, j, x) for i, row in enumerate(ROWS, 1) for j, x in enumerate(row.split(","), 1)]
ARFF = "% four\n@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "abc")
OTHER_SPELLINGS = {
    "comments.txt": f'# four points\n# of "three numbers\n{SPACED}# end\n',
    "between.csv": f"% 4 rows\na,b,c\n{ROWS[0]}\n# 9,9,9\n#old\n" + "\n".join(ROWS[1:]),
    "x.mtx": "%%MatrixMarket matrix coordinate real general\n%\n4 3 12\n"
    + "".join(f"{i} {j} {x}\n" for i, j, x in ENTRIES),
    "x.arff": f"{ARFF}@data\n{BODY}%\n",
}


@pytest.mark.parametrize("name", OTHER_SPELLINGS)
def test_comments_and_other_formats_give_the_clean_files_result(run, saved, name):
    clean = reading(run("dimension", saved(CLEAN), "--json"))
    assert reading(run("dimension", saved(OTHER_SPELLINGS[name], name), "--json")) == clean


def test_the_last_column_is_the_last_that_holds_anything(run, saved):
    clean = reading(run("dimension", saved(CLEAN), "--json"))
    labelled = "".join(f"{row},{label},\n" for row, label in zip(ROWS, "pqpq", strict=True))
    arff = f"{ARFF}@attribute class {{p,q}}\n@data\n" + labelled.replace(",\n", "\n")
    for name in (saved(labelled), saved(arff, "x.arff")):
        assert reading(run("dimension", name, "--label", -1, "--json")) == clean


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("1 1:2 3:4\n-1 2:1\n", "libsvm"),
        (OTHER_SPELLINGS["x.mtx"], "mtx"),
        (OTHER_SPELLINGS["x.arff"], "arff"),
    ],
)
def test_another_format_without_its_suffix_is_named(run, saved, text, format):
    assert run("dimension", saved(text, "data")).refuses(f"--format {format}")
    assert run("dimension", "data", "--format", format).status == 0


def test_the_summary_says_whether_a_header_was_read(run, saved):
    assert "; a header was read" in run("dimension", saved(CLEAN)).out
    ran = run("shatter", saved(BODY))
    assert ("no header was read" in ran.out, ran.err) == (True, "")


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("700,710,720\n" + BODY, []),
        ("1,2,3\n" + BODY, []),
        ("30,90,kind\n1,0,x\n2,0,y\n2.5,0,x\n", ["--label", -1]),
    ],
)
def test_a_first_row_unlike_the_rest_is_warned_of(run, saved, text, flags):
    assert "--header" in run("dimension", saved(text), *flags).err
    assert "--header" not in run("dimension", saved(text), *flags, "--header", "no").err


def test_a_parquet_folder_and_a_stray_index(run, saved, folder):
    frame = pd.read_csv(saved(CLEAN))
    (folder / "parts").mkdir()
    (folder / "parts" / "_SUCCESS").touch()
    for number, part in enumerate([frame[:1], frame[:0], frame[1:]]):
        part.to_parquet(f"parts/{number}.parquet", index=False)
    ran = run("dimension", "parts", *GAMMAS, "--json")
    assert (ks(ran), ran.json["rows"]) == (ks(run("dimension", "data.csv", *GAMMAS, "--json")), 4)
    parquet.write_table(pa.table({**frame, "__index_level_0__": [7, 3, 9, 1]}), "x.parquet")
    assert "__index_level_0__" in run("dimension", "x.parquet").err


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_archive_is_one_message(run, folder, suffix, damage):
    path = folder / f"x.csv.{suffix}"
    with xopen(path, "w", threads=0) as file:
        np.savetxt(file, np.random.default_rng(0).normal(size=(300, 3)), delimiter=",")
    whole = path.read_bytes()
    path.write_bytes(whole[:-40] if damage == "cut" else whole[:11] + b"\xff" * 60 + whole[71:])
    assert run("dimension", path).refuses(path.name)


def test_a_wide_file_is_read(run):
    np.savetxt("wide.csv", np.eye(3, 30_000), delimiter=",", fmt="%d")
    assert run("dimension", "wide.csv", "--gamma", 1, "--json").json["columns"] == 30_000


@pytest.mark.parametrize("name", ["x.csv", "x.npy", "x.parquet"])
def test_timestamps_keep_their_last_digits(run, name):
    stamps = 17 * 10**17 + np.array([10, -10, 10, -10])
    WRITERS[name](pd.DataFrame({"t": stamps, "v": [5, 5, -5, -5]}), name)
    (centred,) = run("dimension", name, "--center", "--gamma", 1, "--json").json["results"]
    assert (centred["k_gamma"], centred["norm_bound"]) == (2, 125)
    assert ks(run("dimension", name, "--standardize", "--gamma", 0.5, "--json")) == [2]


def test_digits_that_a_library_loses_are_warned_of(run, saved):
    assert "rounded" in run("dimension", saved("1 1:1700000000000000010\n", "x.svm")).err
