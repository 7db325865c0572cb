"""Multipart bodies, written out byte for byte."""

import pytest

from tests.servers import select

TRIPLE = b"<urn:x:a> <urn:x:n> <b> ."
END = b"--cut--\r\n"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=cut"}


def part(options=b'name="file"; filename="a.ttl"', *headers, content=TRIPLE):
    lines = [b"--cut", b"Content-Disposition: form-data; " + options, *headers, b"", content, b""]
    return b"\r\n".join(lines)


def stored(client):
    return [row["o"] for row in select(client, "SELECT ?o { <urn:x:a> <urn:x:n> ?o }")]


@pytest.mark.parametrize(
    "options",
    [
        b'name="data"',
        b'name="file"; filename=""',
        'name="file"; filename="größe 表.ttl"'.encode(),
        'name="file"; filename="größe.ttl"'.encode("latin-1"),
    ],
)
def test_a_part_is_read_by_its_own_headers_however_it_arrives(ann, options):
    headers = b"Content-Type: text/turtle", b"content-location: https://example.org/a"
    body = part(options, *headers, b"Content-Encoding: ") + END
    bytewise = (bytes([byte]) for byte in body)
    assert ann.post("/loads", content=bytewise, headers=MULTIPART).json()["read"] == 1
    assert stored(ann) == ["https://example.org/b"]


def test_an_error_names_the_file_as_it_was_spelt(ann):
    body = part('name="file"; filename="größe 表.ttl"'.encode(), content=b"?") + END
    assert "größe 表.ttl" in ann.post("/loads", content=body, headers=MULTIPART).json()["detail"]


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (part(), {}, "ends before its last boundary"),
        (b"", {}, "ends before its last boundary"),
        (END, {}, "has no part"),
        (part() + part(b'name="graph"') + END, {}, "the part 'graph' is not a file"),
        (part() + END, {"Content-Type": "multipart/form-data"}, "names no boundary"),
        (part() + END, {"Content-Encoding": "gzip"}, "compress each file"),
        (part() + b"--cut\r\nno header\r\n\r\n\r\n" + END, {}, "header"),
    ],
)
def test_a_faulty_body_loads_nothing(ann, body, headers, cause):
    response = ann.post("/loads", content=body, headers=MULTIPART | headers)
    assert (response.status_code, response.json()["code"]) == (400, "bad-multipart")
    assert cause in response.json()["detail"]
    assert stored(ann) == []
