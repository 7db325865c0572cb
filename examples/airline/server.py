"""An airline's MCP server. It knows nothing of Doxa or of the policy, and does as it is told."""

import json
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

Record = dict[str, Any]

RECORDS = Path(__file__).parents[2] / "ontology" / "airline" / "records"
USERS = json.loads((RECORDS / "users.json").read_text())
RESERVATIONS = json.loads((RECORDS / "reservations.json").read_text())
BAG_PRICE = 50

server = MCPServer("airline", log_level="WARNING")


def find(records: dict[str, Record], id: str) -> Record:
    if id not in records:
        raise ToolError(f"There is no {id}.")
    return records[id]


@server.tool()
def get_user_details(user_id: str) -> Record:
    """Get a user's profile."""
    return {"id": user_id, **find(USERS, user_id)}


@server.tool()
def get_reservation_details(reservation_id: str) -> Record:
    """Get a reservation."""
    return find(RESERVATIONS, reservation_id)


@server.tool()
def update_reservation_baggages(
    reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
) -> Record:
    """Set the number of checked bags, and charge for those that are not free."""
    reservation = find(RESERVATIONS, reservation_id)
    if price := BAG_PRICE * max(0, nonfree_baggages - reservation["nonfree_baggages"]):
        reservation["payment_history"].append({"payment_id": payment_id, "amount": price})
    reservation.update(total_baggages=total_baggages, nonfree_baggages=nonfree_baggages)
    return reservation


@server.tool()
def cancel_reservation(reservation_id: str) -> Record:
    """Cancel a reservation, and refund each payment."""
    reservation = find(RESERVATIONS, reservation_id)
    payments = reservation["payment_history"]
    payments += [payment | {"amount": -payment["amount"]} for payment in payments]
    reservation["status"] = "cancelled"
    return reservation


if __name__ == "__main__":
    server.run()
