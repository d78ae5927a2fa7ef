import csv
import json

import pytest

WIDE = "dataset,A,B,C\nD1,1,2,3\nD2,1,2.5,2.5\nD3,1,2,3\nD4,1,2,3\n"  # the book's table 2.5
MEAN_RANKS = {"A": 1, "B": 2.125, "C": 2.875}
HEADER, *ROWS = [line.split(",") for line in WIDE.splitlines()]
RUNS = [f"{name},{row[0]},{x}" for row in ROWS for name, x in zip("ABC", row[1:], strict=True)]


@pytest.fixture
def rank(command, tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, "utf-8")
        return command("rank", tmp_path / "in.csv", "--lower-is-better", *options)

    return run


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, []),
        (WIDE.replace(",", ";").replace(".", ","), []),
        (WIDE.replace("dataset", ""), []),
        (WIDE.replace("dataset", "id").replace("D", ""), []),
        (WIDE.replace("dataset", "task").replace("D", "00"), ["--dataset", "task"]),
        (WIDE.replace("D1", "NA").replace("D2", "2048"), []),
        ("\n".join(",".join(row[1:]) for row in [HEADER, *ROWS]), []),
        ("\n".join(f"{i or ''},{line}" for i, line in enumerate(WIDE.splitlines())), []),
        (WIDE.replace("\n", ",note\n"), ["--ignore", "note"]),
        (WIDE.replace("\n", ",note\n"), ["--ignore", "NOTE", "--dataset", "Dataset"]),
        ("\n".join(",".join(row[::-1]) for row in [HEADER, *ROWS]), []),
        (WIDE, ["--control", "a"]),
        (WIDE.replace("\n", ",note\n"), []),
        (WIDE + "Average,1,2.1,2.9\n", ["--ignore", "average"]),
        ("\n".join(map(",".join, zip(HEADER, *ROWS, strict=True))), ["--transpose"]),
        (
            "\n".join(["model,d,e,part", *(f"{run},a" for run in RUNS), "A,D1,9,b"]),
            ["--where", "part=a"],
        ),
        (
            "\n".join(["model,d,n,e", *(run.replace(",D", ",D,") for run in RUNS)]),
            ["--dataset", "d", "--dataset", "n"],
        ),
        ("\n".join(["m,d,e", *RUNS]), ["--learner", "M", "--dataset", "D", "--score", "E"]),
        ("\n".join(["model,dataset,error", *RUNS, *RUNS]), []),
        (
            "\n".join(["m,d,e,note", *RUNS]),
            ["--learner", "m", "--dataset", "d", "--score", "e"],
        ),
    ],
)
def test_every_layout_gives_the_books_ranks(rank, text, options):
    status, out, err = rank(text, "--json", *options)
    assert (status, err) == (0, "")
    assert json.loads(out)["mean_ranks"] == MEAN_RANKS


def test_it_begins_with_what_was_read(command, tmp_path):
    (tmp_path / "a.csv").write_bytes("鳶尾,0.9,0.8\n\n葡萄酒,0.7,0.6\n".encode("big5"))
    options = "--higher-is-better", "--no-header", "--encoding", "big5"
    assert command("rank", tmp_path / "a.csv", *options)[1].splitlines()[0] == (
        "Read 2 rows (encoding big5; left out 1 empty row): "
        "2 learners (the columns '2', '3') on 2 data sets ('1')."
    )


def test_the_books_conclusion(rank):
    result = json.loads(rank(WIDE, "--json", "--posthoc", "nemenyi")[1])
    assert result["critical_difference"] == pytest.approx(1.657, abs=1e-3)
    assert result["better_than"] == {"A": ["C"], "B": [], "C": []}
    assert "A is better than C" in rank(WIDE, "--posthoc", "nemenyi")[1]


def test_pairs_that_were_not_compared_are_null(rank):
    assert json.loads(rank(WIDE, "--json", "--control", "A")[1])["pvalues"]["B"]["C"] is None


def test_files_keep_names_as_text(rank, tmp_path):
    paths = [tmp_path / f"out.{suffix}" for suffix in ("tex", "csv", "png", "pdf", "md", "json")]
    options = [word for path in paths for word in ("-o", path)]
    assert rank(WIDE.replace("A", "=a_1$"), *options)[0] == 0
    tex, table, png, pdf, markdown, summary = (path.read_bytes() for path in paths)
    assert rb"=a\_1\$" in tex
    assert list(csv.reader(table.decode("utf-8-sig").splitlines()))[1][:2] == ["'=a_1$", "1.0"]
    assert (png[1:4], pdf[:4], markdown[:1]) == (b"PNG", b"%PDF", b"|")
    assert json.loads(summary)["mean_ranks"]["=a_1$"] == 1


def test_the_input_is_not_overwritten(rank, tmp_path):
    status, _, err = rank(WIDE, "-o", tmp_path / "in.csv")
    assert (status, (tmp_path / "in.csv").read_text()) == (1, WIDE)
    assert "it is the input" in err


@pytest.mark.parametrize("header", ["task,1,3,5", "task,A,B,Average"])
def test_close_scores_do_not_make_a_learner_a_summary_or_a_header_data(rank, header):
    text = f"{header}\nx,0.951,0.953,0.955\ny,0.962,0.964,0.966\n"
    assert set(json.loads(rank(text, "--json")[1])["mean_ranks"]) == set(header.split(",")[1:])


def test_learners_may_be_called_by_numbers_or_mean(rank):
    for text, options in [
        (WIDE.replace("A,B,C", "0.1,0.5,1"), []),
        (WIDE.replace("dataset,A,B,C", "task,1,3,5"), ["--dataset", "task"]),
        (WIDE.replace("A", "mean"), []),
    ]:
        ranks = json.loads(rank(text, "--json", *options)[1])["mean_ranks"]
        assert list(ranks.values()) == list(MEAN_RANKS.values())


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("D3,1", "D3,-"), [], "row 4, column 'A': '-' is not a number"),
        (WIDE + "Average,1,2.1,2.9\n", [], "'Average' looks like"),
        (WIDE, ["--where", "dataset"], "--where takes COLUMN=VALUE"),
        (WIDE, ["--where", "dataset=D9"], "no row has 'D9'"),
        (WIDE + "Total,4,8.5,11.5\n", ["--dataset", "dataset"], "'Total' looks like"),
        (
            "d,A,B,Average\nx,1,2,1.5\ny,4,1,2.5\n",
            [],
            "summary of the other learners; leave it out by --ignore",
        ),
        ("a,0.5,0.6\nb,0.7,0.8\nc,0.1,0.2\n", [], "looks like data; say so by --no-header"),
        (WIDE, ["--control", "Z"], "the control 'Z' is not among the learners"),
        (WIDE, ["--dataset", "datset"], "did you mean 'dataset'"),
        (WIDE, ["--higher-is-better"], "give one of"),
    ],
)
def test_what_is_refused(rank, text, options, message):
    status, out, err = rank(text, *options)
    assert (status > 0, out, err.count("\n")) == (True, "", 1)
    assert message in err
