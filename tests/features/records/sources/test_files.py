"""Each file format, and Python's own values, give the same records."""

import re
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from zipfile import ZipFile

import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.features.records.sources.support import counts, refusal, workbook, write

FORMATS = "csv", "tsv", "json", "jsonl", "parquet", "xlsx"
BIG = 9007199254740993
CLIENTS = {"post:Client": [{"id": 7, "name": "Ada"}]}


@pytest.mark.parametrize("suffix", FORMATS)
def test_integers_keep_their_digits_beside_a_gap(kb, tmp_path, suffix):
    big = str(BIG) if suffix == "xlsx" else BIG
    rows = ["a", 7, 7.0], ["b", None, None], ["c", big, None]
    file = write(tmp_path / f"p.{suffix}", ["code", "serial", "client"], *rows)
    assert counts(kb.import_records({"Parcel": file} | CLIENTS)) == {"added": 4}
    assert [kb.record("Parcel", code) for code in "abc"] == [
        {"code": "a", "serial": 7, "client": 7},
        {"code": "b"},
        {"code": "c", "serial": BIG},
    ]
    assert kb.query('ASK { ?parcel post:client/post:name "Ada" }')


@pytest.mark.parametrize(("suffix", "row"), list(zip(FORMATS, (2, 2, 1, 1, 1, 2), strict=True)))
def test_a_postcode_is_kept_and_an_ambiguous_date_is_not_guessed(kb, tmp_path, suffix, row):
    file = write(
        tmp_path / f"p.{suffix}", ["code", "postcode", "sent"], ["a", "01234", "04/03/2024"]
    )
    detail = refusal(kb, {"Parcel": file}).detail
    assert f'{file}, row {row}: sent is "04/03/2024", which is ambiguous' in detail
    for order, sent in ("dmy", "2024-03-04"), ("mdy", "2024-04-03"):
        kb.import_records({"Parcel": file}, date_order=order)
        assert kb.record("Parcel", "a") == {"code": "a", "postcode": "01234", "sent": sent}


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("\ufeffcode,price,sent\r\na,1234.5,2024-03-04\r\n", None),
        ("code,price,sent\ra,1234.5,4-Mar-2024", None),
        ('Code, PRICE, Sent\na, "1,234.5", "March 4, 2024"\n', None),
        ("Parcels, in March\n\ncode;price;sent\n;;\na;1.234,5;2024/3/4\n\n", ","),
        ("sep=;\ncode;price;sent;\na;1 234,5;2024-03-04 00:00:00;\n", ","),
        ("code|price|sent|Post Code\na|1234.5|2024-03-04| \n", None),
    ],
)
def test_a_table_as_people_save_it(kb, tmp_path, text, mark):
    (file := tmp_path / "p.CSV").write_bytes(text.encode())
    assert counts(kb.import_records({"Parcel": file}, decimal_mark=mark)) == {"added": 1}
    assert kb.record("Parcel", "a") == {"code": "a", "price": 1234.5, "sent": "2024-03-04"}


def test_text_stays_as_written(kb, tmp_path):
    notes = [" padded ", 'a;b|c\t"d",\r\ne', "NULL", "=1+1", "x" * 200_000]
    kb.import_records({"Parcel": write(tmp_path / "p.csv", ["code", "note"], *enumerate(notes))})
    assert [kb.record("Parcel", code)["note"] for code in range(len(notes))] == notes


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("a;1.234\nb;12", "row 2: the point in price 1.234 was read as a decimal mark"),
        ("a;1\nTotal;1", "row 3 looks like a total"),
        ("Total;1.234\nb;0.5", None),
    ],
)
def test_a_doubtful_reading_gets_a_warning(kb, tmp_path, rows, warning):
    (file := tmp_path / "p.csv").write_text(f"code;price\n{rows}")
    found = kb.import_records({"Parcel": file})["warnings"]
    assert [warning in said for said in found] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("p.csv", b'code,note,price\n\na,"x\ny",1\nb,z,abc\n', 'row 5: price is "abc"'),
        ("p.csv", b"code;serial\na;12.000\n", "its point may mark decimals or thousands"),
        ("p.csv", b"code;price\na;1.234,50\n", "--decimal-mark"),
        ("p.csv", b"code,note\na,b,c\n", "Unknown field 'column 3'"),
        ("p.csv", b'code,note\na,"open\nb,c\n', "row 2 opens with a quote"),
        pytest.param(
            "p.csv", b"code\n" + b"a\n" * 9000 + b"\xe9\n", "Line 9002 is not UTF-8", id="latin-1"
        ),
        ("p.json", b'[{"code": "a"},\n', "Invalid JSON at line 2"),
        ("p.jsonl", b'{"code": "a"}\n\n{"code": }\n', "Line 3: Invalid JSON at column 10"),
        ("p.parquet", b"code\na\n", "pyarrow says"),
        ("p.xlsx", b"code\na\n", "not a sound .xlsx workbook"),
        ("p.xls", b"", "must end in .csv"),
    ],
)
def test_a_faulty_file_is_named_with_the_place(kb, tmp_path, name, content, said):
    (file := tmp_path / name).write_bytes(content)
    detail = refusal(kb, CLIENTS | {"Parcel": file}).detail
    assert str(file) in detail
    assert said in detail


def test_a_spreadsheet_gives_what_its_cells_show(kb, tmp_path):
    book = workbook(
        ["Parcels"],
        [],
        ["code", "postcode", "price", "paid", "note", "scanned"],
        ["a", 1234, 0.7 + 0.1, True, date(2024, 3, 4), datetime(2024, 3, 4)],
    )
    book.active["B4"].number_format = "00000"
    book.create_sheet("Empty")
    book.save(file := tmp_path / "p.xlsx")
    assert "header in row 3" in kb.import_records({"Parcel": file})["warnings"][0]
    assert kb.record("Parcel", "a") == {
        "code": "a",
        "postcode": "01234",
        "price": Decimal("0.8"),
        "paid": True,
        "note": "2024-03-04",
        "scanned": "2024-03-04T00:00:00",
    }


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        (BIG, "may have rounded"),
        ("#REF!", "B2 holds the error"),
        ("=1+1", "B2 has no saved result"),
    ],
)
def test_a_cell_that_has_lost_its_value_is_refused(kb, tmp_path, cell, said):
    file = write(tmp_path / "p.xlsx", ["code", "serial"], ["a", cell])
    assert said in refusal(kb, {"Parcel": file}).detail


def test_a_formula_gives_its_saved_result(kb, tmp_path):
    written = write(tmp_path / "w.xlsx", ["code", "serial"], ["a", 1], ["b", "=B2+1"])
    with ZipFile(written) as old, ZipFile(file := tmp_path / "p.xlsx", "w") as new:
        for part in old.namelist():
            new.writestr(part, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", old.read(part)))
    kb.import_records({"Parcel": file})
    assert kb.record("Parcel", "b")["serial"] == 2


def test_one_of_several_sheets_must_be_named(kb, tmp_path):
    book = workbook(["code"], ["a"])
    for row in ["code"], ["b"]:
        (book["May"] if "May" in book else book.create_sheet("May")).append(row)
    book.save(file := tmp_path / "p.xlsx")
    assert "sheets Sheet, May" in refusal(kb, {"Parcel": file}).detail
    assert "Did you mean May?" in refusal(kb, {"Parcel": f"{file}#may"}).detail
    assert counts(kb.import_records({"Parcel": f"{file}#May"})) == {"added": 1}
    assert kb.record("Parcel", "b") == {"code": "b"}


def test_parquet_and_python_keep_their_types(kb, tmp_path):
    given = {
        "code": "a",
        "price": Decimal("12345678901234567.89"),
        "serial": float("nan"),
        "sent": date(2024, 3, 4),
        "scanned": datetime(2024, 3, 4, 14, 30),
        "kept": timedelta(days=1, seconds=30),
        "tags": ["z", "a"],
    }
    kb.import_records({"Parcel": iter([given])})
    assert kb.record("Parcel", "a") == {
        "code": "a",
        "price": given["price"],
        "sent": "2024-03-04",
        "scanned": "2024-03-04T14:30:00",
        "kept": "P1DT30S",
        "tags": ["z", "a"],
    }
    pq.write_table(pa.Table.from_pylist([given | {"__index_level_0__": 5}]), tmp_path / "p.parquet")
    assert counts(kb.import_records({"Parcel": tmp_path / "p.parquet"})) == {"unchanged": 1}


def test_a_short_float_gains_no_digits(kb, tmp_path):
    columns = {"code": ["a"], "price": pa.array([0.1], pa.float32())}
    pq.write_table(pa.table(columns), tmp_path / "p.parquet")
    kb.import_records({"Parcel": tmp_path / "p.parquet"})
    assert kb.record("Parcel", "a")["price"] == Decimal("0.1")


def test_python_values_that_cannot_be_kept_are_refused(kb):
    assert "rounded" in refusal(kb, {"Parcel": [{"code": "a", "serial": float(BIG)}]}).detail
    records = [{"code": "a"}, {"code": "b", "tags": ["x", object()]}]
    assert "row 2, tags[1] is of type object" in refusal(kb, {"Parcel": records}).detail


def test_a_data_frames_gaps_are_no_values(kb):
    moments = pandas.to_datetime(["2024-05-01 10:00", None])
    frame = pandas.DataFrame({"code": ["a", "b"], "scanned": moments, "note": moments})
    kb.import_records({"Parcel": frame.to_dict("records")})
    assert kb.record("Parcel", "a")["scanned"] == "2024-05-01T10:00:00"
    assert kb.record("Parcel", "b") == {"code": "b"}


def test_a_sync_warns_of_a_dropped_column_whose_values_stay(kb, tmp_path):
    def sync(*rows):
        return kb.import_records({"Parcel": write(tmp_path / "p.csv", *rows)}, sync=True)

    assert sync(["code", "price"], ["a", 5])["warnings"] == []
    [warning] = sync(["code"], ["a"])["warnings"]
    assert "no column for 'price'" in warning
    assert kb.record("Parcel", "a")["price"] == 5
    assert counts(sync(["code", "price"], ["a", ""])) == {"changed": 1}
    assert sync(["code"], ["a"])["warnings"] == []


def test_a_class_may_have_several_sources(kb):
    sources = [("Parcel", [{"code": "a"}]), ("Parcel", {"b": {"serial": 1}})]
    assert counts(kb.import_records(sources, sync=True)) == {"added": 2}


@pytest.mark.parametrize(("extra", "library"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_a_missing_library_names_its_extra(kb, tmp_path, monkeypatch, extra, library):
    file = write(tmp_path / f"p.{extra}", ["code"], ["a"])
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"doxa.features.records.sources.{extra}", raising=False)
    assert f"doxa[{extra}]" in refusal(kb, {"Parcel": file}).detail
