"""A firewall inside one of the tests' network namespaces."""

import contextlib
import shutil
from typing import Iterator, Sequence

import pytest

import harness

#: For --ports. They lie below those that the kernel hands out.
PORTS = "20000-20009"


@contextlib.contextmanager
def dropping(prefix: Sequence[str], rule: str = f"tcp dport {PORTS}") -> Iterator[None]:
    """Drops what matches the rule and comes to the namespace that the prefix enters from another.

    Some packet must have met that fate by the end.
    """
    if not shutil.which("nft"):
        pytest.skip("needs nftables (make setup)")
    harness.must_run([*prefix, "nft", "add table inet wall; "
                      "add chain inet wall input { type filter hook input priority 0; }; "
                      f"add rule inet wall input iifname != lo {rule} counter drop"])
    try:
        yield
        assert "counter packets 0 " not in harness.must_run([*prefix, "nft", "list ruleset"])
    finally:
        harness.must_run([*prefix, "nft", "delete table inet wall"])
