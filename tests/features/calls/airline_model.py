"""The readings of the airline's policy, and what its API checks and does, in plain Python."""

from collections import Counter
from copy import deepcopy
from datetime import datetime, timedelta

from tests.features.calls.airline_replay import NOW, records

CABINS = ["basic_economy", "economy", "business"]
FREE_BAGS = {"regular": [0, 1, 2], "silver": [1, 2, 3], "gold": [2, 3, 3]}


def flight(leg):
    return records("flights")[leg["flight_number"]]


def day(leg):
    return flight(leg)["dates"].get(leg["date"], {"status": "none"})


def statuses(legs):
    return {day(leg)["status"] for leg in legs}


def plain(legs):
    return [{"flight_number": leg["flight_number"], "date": leg["date"]} for leg in legs]


def is_off_route(trip, legs):
    stops = [flight(leg)["destination"] for leg in legs]
    goal = trip["origin" if trip["flight_type"] == "round_trip" else "destination"]
    starts = flight(legs[0])["origin"] == trip["origin"]
    return not (starts and stops[-1] == goal and trip["destination"] in stops)


class Airline:
    """One user's run. A tool yields (rule, whether it is broken), and last how to carry it out.

    A rule in lower case is a reading of the policy. Any other is named after the pack's shape, and
    the API checks it for itself, but for the two that end in Once.
    """

    def __init__(self, user_id):
        self.user_id, self.user = user_id, deepcopy(records("users")[user_id])
        self.methods = self.user["payment_methods"]
        self.first = {id: records("reservations")[id] for id in self.user["reservations"]}
        self.trips = deepcopy(self.first)
        self.cabins = {id: trip["cabin"] for id, trip in self.trips.items()}
        self.changed, self.compensated = set(), set()

    def call(self, tool, arguments):
        """As a recorded call, with every rule that it breaks."""
        *checks, carry_out = getattr(self, tool)(**deepcopy(arguments))
        breaks = {rule for rule, is_broken in checks if is_broken}
        call = {"tool": tool, "arguments": arguments, "breaks": sorted(breaks)}
        if any(rule.startswith("air:") and not rule.endswith("Once") for rule in breaks):
            return call | {"error": "Error"}
        self.changed.add(arguments.get("reservation_id"))
        return call | {"result": deepcopy(carry_out())}

    def paid_bags(self, total, cabin, party):
        return max(0, total - party * FREE_BAGS[self.user["membership"]][CABINS.index(cabin)])

    def priced(self, legs, cabin, kept=()):
        prices = {(leg["flight_number"], leg["date"]): leg["price"] for leg in kept}
        new = [leg for leg in legs if (leg["flight_number"], leg["date"]) not in prices]
        for leg in legs:
            listed = day(leg).get("prices", {}).get(cabin, 0)
            leg["price"] = prices.get((leg["flight_number"], leg["date"]), listed)
            leg.update(origin=flight(leg)["origin"], destination=flight(leg)["destination"])
        return new

    def on_sale(self, legs, cabin, party):
        seats = [day(leg)["available_seats"][cabin] for leg in legs if "prices" in day(leg)]
        yield "air:FlightsAvailable", len(seats) < len(legs)
        yield "air:EnoughSeats", any(left < party for left in seats)

    def payable(self, payment_id, cost, rule):
        method = self.methods.get(payment_id, {})
        yield "air:PaymentInProfile", not method
        yield "air:ChangePaidByCard", payment_id.startswith("certificate")
        yield rule, method.get("source") == "gift_card" and method["amount"] < cost

    def charge(self, trip, payment_id, cost):
        if self.methods[payment_id]["source"] == "gift_card":
            self.methods[payment_id]["amount"] -= cost
        if cost:
            trip["payment_history"].append({"payment_id": payment_id, "amount": cost})
        return trip

    def price(self, trip):
        fares = sum(day(leg).get("prices", {}).get(trip["cabin"], 0) for leg in trip["flights"])
        each = fares + 30 * (trip["insurance"] == "yes")
        return each * len(trip["passengers"]) + 50 * trip["nonfree_baggages"]

    def book_reservation(self, payment_methods, **trip):
        legs, cabin, party = trip["flights"], trip["cabin"], len(trip["passengers"])
        drawn = {payment["payment_id"]: payment["amount"] for payment in payment_methods}
        mix = Counter(self.methods[id]["source"] for id in drawn.keys() & self.methods.keys())
        due = self.paid_bags(trip["total_baggages"], cabin, party)
        yield "route", is_off_route(trip, legs)
        yield "party-size", party > 5
        yield "bag-fee", trip["nonfree_baggages"] != due
        yield "payment-mix", max(mix["certificate"], mix["credit_card"]) > 1 or mix["gift_card"] > 3
        yield from self.on_sale(self.priced(legs, cabin), cabin, party)
        yield "air:PaymentInProfile", not drawn.keys() <= self.methods.keys()
        left = {id: method["amount"] for id, method in self.methods.items() if "amount" in method}
        yield "air:PaymentWithinBalance", any(drawn.get(id, 0) > left[id] for id in left)
        is_priced = statuses(legs) == {"available"}
        yield "air:PaymentAddsUp", is_priced and sum(drawn.values()) != self.price(trip)

        def carry_out():
            id = next((id for id in ("HATHAT", "HATHAU") if id not in self.trips), "HATHAV")
            trip.update(reservation_id=id, created_at=NOW, payment_history=payment_methods)
            self.trips[id], self.first[id], self.cabins[id] = trip, deepcopy(trip), cabin
            self.changed.discard(id)
            for paid in drawn.keys() & left.keys():
                self.methods[paid]["amount"] -= drawn[paid]
                if paid.startswith("certificate"):
                    del self.methods[paid]
            return trip

        yield carry_out

    def cancel_reservation(self, reservation_id):
        trip = self.trips[reservation_id]
        age = datetime.fromisoformat(NOW) - datetime.fromisoformat(trip["created_at"])
        grounds = [
            age <= timedelta(hours=24),
            "cancelled" in statuses(trip["flights"]),
            self.cabins[reservation_id] == "business",
            trip["insurance"] == "yes",
        ]
        yield "cancel-flown", statuses(trip["flights"]) & {"landed", "flying"}
        yield "cancel-ineligible", not any(grounds)
        yield "air:CancelOnce", "status" in trip

        def carry_out():
            refunds = [paid | {"amount": -paid["amount"]} for paid in trip["payment_history"]]
            trip.update(status="cancelled", payment_history=trip["payment_history"] + refunds)
            return trip

        yield carry_out

    def update_reservation_flights(self, reservation_id, cabin, flights, payment_id):
        trip = self.trips[reservation_id]
        old, party = trip["flights"], len(trip["passengers"])
        is_basic = self.cabins[reservation_id] == "basic_economy"
        yield "basic-economy", is_basic and plain(flights) != plain(old)
        yield "route", is_off_route(trip, flights)
        new = self.priced(flights, cabin, old if cabin == trip["cabin"] else ())
        cost = party * (sum(leg["price"] for leg in flights) - sum(leg["price"] for leg in old))
        yield from self.on_sale(new, cabin, party)
        yield from self.payable(payment_id, cost, "air:GiftCardCoversFlights")

        def carry_out():
            trip["flights"], self.cabins[reservation_id] = flights, cabin
            return self.charge(trip, payment_id, cost)

        yield carry_out

    def update_reservation_baggages(self, reservation_id, payment_id, **bags):
        trip, cabin = self.trips[reservation_id], self.cabins[reservation_id]
        due = self.paid_bags(bags["total_baggages"], cabin, len(trip["passengers"]))
        cost = 50 * max(0, bags["nonfree_baggages"] - trip["nonfree_baggages"])
        yield "bags-removed", bags["total_baggages"] < trip["total_baggages"]
        yield "bag-fee", bags["nonfree_baggages"] != due
        yield from self.payable(payment_id, cost, "air:GiftCardCoversBags")
        yield lambda: trip.update(bags) or self.charge(trip, payment_id, cost)

    def update_reservation_passengers(self, reservation_id, passengers):
        trip = self.trips[reservation_id]
        yield "air:SamePartySize", len(passengers) != len(trip["passengers"])
        yield lambda: trip.update(passengers=passengers) or trip

    def earned(self):
        for id, trip in sorted(self.trips.items()):
            is_covered = trip["insurance"] == "yes" or self.cabins[id] == "business"
            if is_covered or self.user["membership"] != "regular":
                booked, party = statuses(self.first[id]["flights"]), len(trip["passengers"])
                if "cancelled" in booked:
                    yield id, 100 * party
                if "delayed" in booked and id in self.changed:
                    yield id, 50 * party

    def send_certificate(self, user_id, amount):
        earned = [claim for claim in self.earned() if claim[1] == amount]
        unpaid = [claim for claim in earned if claim not in self.compensated]
        yield "certificate", not earned
        yield "air:CertificateOnce", earned and not unpaid

        def carry_out():
            self.compensated.update(unpaid[:1])
            ids = (f"certificate_{n}" for n in range(3221322, 3221400))
            id = next(id for id in ids if id not in self.methods)
            self.methods[id] = {"source": "certificate", "amount": amount, "id": id}
            return f"Certificate {id} added to user {user_id} with amount {amount}."

        yield carry_out
