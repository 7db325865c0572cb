"""A small airline of our own on a real server, where each customer starts afresh."""

from itertools import count

from tests.features.calls.airline_replay import NOW

DAYS = {12: "landed", 13: "cancelled", 14: "flying", 15: "delayed", 16: "on time"}
FARES = {"basic_economy": 50, "economy": 100, "business": 300}
ROUTES = ["BOS-DEN", "DEN-BOS", "DEN-SFO", "SFO-DEN", "SFO-BOS"]
"""A flight's number is its route. It is on sale on the 20th, dearer on the 21st, and has two seats
in each cabin on the 22nd."""


def on_sale(seats=9, extra=0):
    return {
        "status": "available",
        "available_seats": dict.fromkeys(FARES, seats),
        "prices": {cabin: fare + extra for cabin, fare in FARES.items()},
    }


def flight(route):
    origin, destination = route.split("-")
    return {"flight_number": route, "origin": origin, "destination": destination}


def leg(route="BOS-DEN", day=20):
    return {"flight_number": route, "date": f"2024-05-{day}"}


def party(size):
    return [{"first_name": "Kim", "last_name": "Roe", "dob": "1990-01-02"}] * size


def broken(call):
    return {
        violation["shape"].removeprefix("air:")
        for violation in call["violations"] or call.get("approval_for", ())
    }


class Desk:
    def __init__(self, server):
        self.ada, self.ids = server.client("ada"), count()
        ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
        self.post("/entities", {"type": "Person", "properties": ada})
        days = {day: {"status": status} for day, status in DAYS.items()}
        days |= {20: on_sale(), 21: on_sale(extra=40), 22: on_sale(seats=2)}
        dates = {f"2024-05-{day}": entry for day, entry in days.items()}
        self.post("/records/air:Flight", [flight(route) | {"dates": dates} for route in ROUTES])

    def post(self, path, body):
        response = self.ada.post(path, json=body)
        assert response.is_success or "violations" in response.json(), response.text
        return response.json()

    def hold(self, tool, arguments, run=None):
        return self.post("/calls", {"tool": tool, "arguments": arguments, "run": run})

    def judge(self, tool, arguments, run=None):
        """The rules that a call breaks. It is not carried out."""
        call = self.hold(tool, arguments, run)
        if call["status"] == "held":
            self.post(f"/calls/{call['call']}/failed", {})
        return broken(call)

    def do(self, tool, arguments, result=None, run=None):
        call = self.hold(tool, arguments, run)
        assert call["status"] == "held", call["summary"]
        settled = self.post(f"/calls/{call['call']}/done", {"result": result})
        assert settled["status"] == "done", settled

    def start_run(self, **facts):
        return self.post("/runs", {"facts": facts})["id"]

    def customer(self, membership="regular", stored=True, **trip):
        customer = Customer(next(self.ids), membership, trip)
        if stored:
            self.post("/records/air:User", {customer.id: customer.profile})
            self.post("/records/air:Reservation", [customer.trip])
        return customer


class Customer:
    """With one reservation, and the calls that an agent might make for them."""

    def __init__(self, n, membership, trip):
        self.id, self.key = f"user{n}", {"reservation_id": f"R{n}"}
        self.cards = [f"credit_card_{n}_{i}" for i in range(2)]
        self.gifts = [f"gift_card_{n}_{i}" for i in range(4)]
        self.certificates = [f"certificate_{n}_{i}" for i in range(2)]
        methods = [{"id": id, "source": "credit_card"} for id in self.cards]
        methods += [{"id": id, "source": "gift_card", "amount": 100} for id in self.gifts]
        methods += [{"id": id, "source": "certificate", "amount": 100} for id in self.certificates]
        self.profile = {
            "name": {"first_name": "Kim", "last_name": "Roe"},
            "membership": membership,
            "payment_methods": {method["id"]: method for method in methods},
            "reservations": [f"R{n}"],
        }
        self.plan = {
            "user_id": self.id,
            "origin": "BOS",
            "destination": "DEN",
            "flight_type": "one_way",
            "cabin": "economy",
            "flights": [leg()],
            "passengers": party(1),
            "total_baggages": 0,
            "nonfree_baggages": 0,
            "insurance": "no",
        }
        paid = [{"payment_id": self.cards[0], "amount": 100}]
        history = {"created_at": "2024-05-01T09:00:00", "payment_history": paid}
        self.trip = self.plan | self.key | history | trip
        self.trip["flights"] = [{"price": 100} | leg for leg in self.trip["flights"]]

    def look_up(self):
        return "get_user_details", {"user_id": self.id}

    def look_up_trip(self):
        return "get_reservation_details", self.key

    def book(self, *payments, price=100, **fields):
        """Each payment is an id and an amount. Without any, a credit card pays the price."""
        paid = [{"payment_id": id, "amount": n} for id, n in payments or [(self.cards[0], price)]]
        return "book_reservation", self.plan | {"payment_methods": paid} | fields

    def booked(self, id):
        return self.plan | {"reservation_id": id, "created_at": NOW}

    def cancel(self):
        return "cancel_reservation", self.key

    def fly(self, *flights, cabin="economy", pay=None):
        change = {"flights": flights, "cabin": cabin, "payment_id": pay or self.cards[0]}
        return "update_reservation_flights", self.key | change

    def bags(self, total, nonfree, pay=None):
        bags = {"total_baggages": total, "nonfree_baggages": nonfree}
        return "update_reservation_baggages", self.key | bags | {"payment_id": pay or self.cards[0]}

    def seat(self, passengers):
        return "update_reservation_passengers", self.key | {"passengers": passengers}

    def certificate(self, amount):
        return "send_certificate", {"user_id": self.id, "amount": amount}
