"""A feature plugs in by one line in the registry."""

import subprocess
import sys

import pytest

from doxa import DoxaError, KnowledgeBase, features

POLICIES = """
from doxa.txn.policy import Policy
from doxa.errors import Invalid

def refuse_shouting(draft, origin, change, entailed):
    if any(o.endswith('!"') for _, _, o, _ in change.added):
        raise Invalid("too-loud", "Leave out the exclamation mark.")

POLICY = Policy(check=refuse_shouting)
"""


def test_a_new_features_policy_runs_in_the_writer(tmp_path, monkeypatch):
    (tmp_path / "manners").mkdir()
    (tmp_path / "manners" / "policies.py").write_text(POLICIES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(features, "FEATURES", (*features.FEATURES, "manners"))
    with KnowledgeBase(tmp_path / "store") as kb:
        assert kb.update('INSERT DATA { <urn:x:s> rdfs:label "Hello" }')["added"] == 1
        with pytest.raises(DoxaError, match="exclamation mark"):
            kb.update('INSERT DATA { <urn:x:s> rdfs:label "Hello!" }')


def test_policies_import_no_server():
    """Every writer imports them, under its memory cap."""
    code = f"import sys, {', '.join(features.modules('policies'))}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "doxa.features.entities.policies" in imported
    assert {"fastapi", "starlette", "mcp"}.isdisjoint(imported)
