import subprocess
import sys

from tests.outside_data import ROOT


def test_the_airline_example_learns_refuses_and_allows():
    command = [sys.executable, ROOT / "examples" / "airline" / "run.py"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    unknown, trip, _, unpaid, paid = printed.strip().split("\n\n")
    assert "Refused" in unknown and "get_reservation_details first" in unknown
    assert trip.endswith("Doxa knows QK7T2M: 2 bags, 0 paid for.")
    assert "Refused" in unpaid and "set nonfree_baggages to 1" in unpaid
    assert paid.endswith("Doxa knows QK7T2M: 3 bags, 1 paid for.")
