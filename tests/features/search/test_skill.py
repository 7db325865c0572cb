"""The agent skill's commands work, and answer what it says that they do."""

import json
import re
import shutil
import subprocess

import pytest

from tests.features.entities.support import ok, properties_of, register
from tests.outside_data import ROOT
from tests.servers import Server, environment

SKILL = ROOT / "examples" / "doxa-memory" / "SKILL.md"


def test_it_has_the_heading_that_the_format_asks_for():
    before, heading, _ = SKILL.read_text().split("---\n", 2)
    fields = dict(line.split(": ") for line in heading.splitlines())
    assert (before, fields["name"]) == ("", SKILL.parent.name)
    assert 0 < len(fields["description"]) <= 1024


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_its_commands_run(tmp_path):
    set_up, *blocks = re.findall(r"```sh\n(.*?)```", SKILL.read_text(), re.DOTALL)
    with Server(tmp_path) as server:
        register(server)
        minted = server.client("root").post("/admin/tokens", json={"speaker": "ann"})
        token = minted.raise_for_status().json()["token"]
        printed = [
            subprocess.check_output(
                ["bash", "-e", "-c", set_up + block],
                env=environment({"url": server.url, "speaker": "ann", "token": token}),
                text=True,
            )
            for block in blocks
        ]
        ann = server.client(token=token)
        assert properties_of(ann, "check-up")["start"] == "2027-03-11T09:00:00Z"
        assert ok(ann.get("/recall?q=needles")) == []

    recalls = [json.loads(out) for b, out in zip(blocks, printed, strict=True) if "/recall" in b]
    (event, *_), [note] = recalls
    place, remark = (linked["properties"] for linked in event["linked"])
    assert event["properties"]["start"] == "2027-03-04T14:30:00Z"
    assert (place["address"], remark["content"]) == ("4 Mill Street", note["snippet"])
