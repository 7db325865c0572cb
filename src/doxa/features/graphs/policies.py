"""What an erasure does to the prefixes of loaded files."""

from doxa.features.graphs.prefixes import erase_prefixes
from doxa.txn.policy import Policy

POLICY = Policy(erase=erase_prefixes)
