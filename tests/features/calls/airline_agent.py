"""A seeded agent on the airline's real data. It mostly keeps the rules, and errs close to them."""

import random
from functools import cache

from tests.features.calls.airline_model import CABINS, Airline, flight, plain, statuses
from tests.features.calls.airline_replay import records


@cache
def users_with(status):
    trips = records("reservations").values()
    return sorted({trip["user_id"] for trip in trips if status in statuses(trip["flights"])})


def generated_run(seed, length):
    """As a recorded run, and with the `airline` as the run leaves it."""
    chance = random.Random(seed)
    user_id = chance.choice(users_with(chance.choice(["available", "cancelled", "delayed"])))
    agent = Agent(Airline(user_id), chance)
    calls = [agent.airline.call(*agent.next_call()) for _ in range(length)]
    return {"run": seed, "user_id": user_id, "calls": calls, "airline": agent.airline}


class Agent:
    def __init__(self, airline, chance):
        self.airline, self.chance = airline, chance
        trips = airline.trips.values()
        troubled = [t for t in trips if statuses(t["flights"]) & {"cancelled", "delayed"}]
        self.trip = chance.choice(troubled or list(trips))

    def next_call(self):
        if self.errs():
            self.trip = self.chance.choice(list(self.airline.trips.values()))
        tools = [self.book, self.cancel, self.flights, self.bags, self.passengers, self.certificate]
        [tool] = self.chance.choices(tools, [3, 2, 4, 2, 1, 3])
        return tool(self.trip)

    def errs(self):
        return self.chance.random() < 0.2

    def near(self, number):
        return max(0, number + self.chance.choice([-1, 1])) if self.errs() else number

    def legs(self, trip, moved):
        """Its flights, some on other days, and at times with one dropped or swapped."""
        legs, chance = plain(trip["flights"]), self.chance
        for leg in legs:
            if chance.random() < moved:
                leg["date"] = f"2024-05-{chance.randint(15, 30)}"
        if self.errs():
            at = chance.randrange(len(legs))
            start = flight(legs[at])["origin"]
            others = [n for n, other in records("flights").items() if other["origin"] == start]
            swapped = {"flight_number": chance.choice(others), "date": "2024-05-25"}
            legs[at : at + 1] = [swapped] * (len(legs) == 1 or chance.random() < 0.5)
        return legs

    def party(self, size):
        return [
            {"first_name": "Kim", "last_name": f"No{self.chance.randrange(3)}", "dob": "1990-01-02"}
            for _ in range(size)
        ]

    def method(self):
        owned = list(self.airline.methods)
        return self.chance.choice(owned * 5 + ["credit_card_0"])

    def payments(self, price):
        methods, payments = self.airline.methods, []
        chosen = dict.fromkeys(self.method() for _ in range(self.chance.choice([1, 2, 3, 9])))
        *first, last = sorted(chosen, key=lambda id: id.startswith("credit"))
        for id in first:
            amount = min(price, self.near(methods.get(id, {}).get("amount", 10)))
            payments.append({"payment_id": id, "amount": amount})
            price -= amount
        return [*payments, {"payment_id": last, "amount": self.near(price)}]

    def book(self, like):
        chance = self.chance
        cabin, party, bags = (
            chance.choice(CABINS),
            chance.choice([1, 1, 2, 5, 6]),
            chance.randrange(8),
        )
        trip = {name: like[name] for name in ("user_id", "origin", "destination", "flight_type")}
        trip |= {"cabin": cabin, "flights": self.legs(like, 1), "passengers": self.party(party)}
        trip |= {"insurance": chance.choice(["yes", "no"]), "total_baggages": bags}
        trip["nonfree_baggages"] = self.near(self.airline.paid_bags(bags, cabin, party))
        price = self.airline.price(trip)
        return "book_reservation", trip | {"payment_methods": self.payments(price)}

    def cancel(self, trip):
        return "cancel_reservation", {"reservation_id": trip["reservation_id"]}

    def flights(self, trip):
        return "update_reservation_flights", {
            "reservation_id": trip["reservation_id"],
            "cabin": self.chance.choice([trip["cabin"], *CABINS]),
            "flights": self.legs(trip, self.chance.choice([0, 0.5, 1])),
            "payment_id": self.method(),
        }

    def bags(self, trip):
        id, total = trip["reservation_id"], trip["total_baggages"] + self.chance.randint(-1, 4)
        due = self.airline.paid_bags(total, self.airline.cabins[id], len(trip["passengers"]))
        return "update_reservation_baggages", {
            "reservation_id": id,
            "total_baggages": max(0, total),
            "nonfree_baggages": self.near(due),
            "payment_id": self.method(),
        }

    def passengers(self, trip):
        party = self.party(max(1, self.near(len(trip["passengers"]))))
        return "update_reservation_passengers", {
            "reservation_id": trip["reservation_id"],
            "passengers": party,
        }

    def certificate(self, trip):
        amount = self.chance.choice([50, 100]) * max(1, self.near(len(trip["passengers"])))
        return "send_certificate", {"user_id": trip["user_id"], "amount": amount}
