"""`doxa serve --demo`."""

import json
import re
import shlex
import subprocess
from pathlib import Path

from doxa import KnowledgeBase
from doxa.packs.pack import read_pack, shipped_packs
from tests.servers import Server, select


def follow(server):
    """What each printed request answers, by the comment above it."""
    return {
        purpose: json.loads(subprocess.check_output([*shlex.split(command), "--silent"]))
        for purpose, command in re.findall(r"^# (.*)\n(curl .*)", server.output, re.MULTILINE)
    }


def test_every_printed_request_does_what_it_says_and_nothing_is_left_behind():
    with Server(None, "--demo") as server:
        assert "ann (admin), ben (user), cleo (user), scout (agent)" in server.output
        answers = follow(server)
        folder = Path(re.search(r"serving (.*) at ", server.output)[1])
        assert folder.is_dir()
    assert not folder.exists()

    assert len(answers["Ask for what was inferred"]["results"]["bindings"]) == 2
    assert answers["See why it holds"]["proof"]["premises"]
    assert answers["Read a private task as its owner"]["id"] == "buy-present"
    assert answers["To another user it does not exist"]["code"] == "unknown-entity"
    verdicts = {purpose: a["conforms"] for purpose, a in answers.items() if "action" in purpose}
    assert len(verdicts) == 2 * sum(
        bool(read_pack(n).folder("examples/refused", ".jsonld")) for n in shipped_packs()
    )
    assert verdicts == {purpose: purpose.endswith("(conforming)") for purpose in verdicts}


def test_a_store_in_use_gets_no_sample_admin(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.update("INSERT DATA { <urn:x:a> <urn:x:p> 1 }")
    with Server(tmp_path, "--demo") as server:
        assert "added nothing" in server.output
        assert select(server.client(), "SELECT ?person { ?person a mem:Person }") == []
