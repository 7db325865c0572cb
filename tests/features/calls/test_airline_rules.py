"""Each rule of the airline pack on both sides of its boundary, and what calls leave behind."""

import pytest

from tests.features.calls.airline_desk import Desk, flight, leg, on_sale, party
from tests.features.calls.airline_replay import NOW
from tests.servers import Server

OK = set()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("airline")
    with Server(folder, "--ontology", "airline", clock=NOW, readers=1) as server:
        yield Desk(server)


@pytest.mark.parametrize(
    ("trip", "rules"),
    [
        ({"created_at": "2024-05-14T15:00:00"}, OK),
        ({"created_at": "2024-05-14T14:59:59"}, {"CancelEligible"}),
        ({"cabin": "business"}, OK),
        ({"insurance": "yes", "flights": [leg(day=15), leg(day=16)]}, OK),
        ({"flights": [leg(), leg(day=13)]}, OK),
        ({"flights": [leg(day=15)]}, {"CancelEligible"}),
        ({"flights": [leg(day=12), leg(day=13)]}, {"CancelUnflown"}),
        ({"cabin": "business", "flights": [leg(), leg(day=14)]}, {"CancelUnflown"}),
        ({"cabin": "business", "flights": [leg(), leg(day=30)]}, {"KnownFlightStatus"}),
        ({"cabin": "business", "status": "cancelled"}, {"CancelOnce"}),
    ],
)
def test_cancelling(desk, trip, rules):
    assert desk.judge(*desk.customer("gold", **trip).cancel()) == rules


def test_basic_economy_changes_its_cabin_and_only_then_its_flights(desk):
    legs = [leg(), leg("DEN-BOS"), leg(day=21)]
    kim = desk.customer(cabin="basic_economy", flights=legs)
    for changed in legs[:1], legs[::-1], [*legs[:2], leg(day=22)], [*legs, *legs[1:]]:
        assert desk.judge(*kim.fly(*changed)) == {"BasicEconomyKeepsFlights"}
    desk.do(*kim.fly(*legs), kim.trip)
    assert desk.judge(*kim.fly(leg())) == OK


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("one_way", ["BOS-DEN DEN-SFO"], ["BOS-DEN", "DEN-SFO", "BOS-DEN DEN-SFO SFO-DEN"]),
        (
            "round_trip",
            ["BOS-DEN DEN-SFO SFO-BOS"],
            ["BOS-DEN DEN-BOS", "BOS-DEN DEN-SFO", "DEN-SFO SFO-BOS"],
        ),
    ],
)
def test_the_route_of_a_booking_or_a_change(desk, kind, good, bad):
    trip = {"destination": "SFO", "flight_type": kind}
    kim = desk.customer(**trip)
    for route in good + bad:
        legs, rules = [leg(hop) for hop in route.split()], {"Route"} if route in bad else OK
        assert desk.judge(*kim.book(price=100 * len(legs), flights=legs, **trip)) == rules
        assert desk.judge(*kim.fly(*legs)) == rules


def test_only_new_flights_and_new_cabins_need_seats(desk):
    out, back = leg(day=12), leg("DEN-BOS", 22)
    kim = desk.customer(flight_type="round_trip", flights=[out, back], passengers=party(3))
    assert desk.judge(*kim.fly(out, back)) == OK
    assert desk.judge(*kim.fly(out, back, cabin="business")) == {"FlightsAvailable", "EnoughSeats"}
    for day in 13, 15, 16, 30:
        assert desk.judge(*kim.fly(out, leg("DEN-BOS", day))) == {"FlightsAvailable"}
    for size, rules in (2, OK), (3, {"EnoughSeats"}):
        booking = kim.book(price=100 * size, flights=[leg(day=22)], passengers=party(size))
        assert desk.judge(*booking) == rules


def test_the_size_of_a_party(desk):
    kim = desk.customer(passengers=party(2))
    assert desk.judge(*kim.book(price=500, passengers=party(5))) == OK
    assert desk.judge(*kim.book(price=600, passengers=party(6))) == {"PartySize"}
    for size, rules in (1, {"SamePartySize"}), (2, OK), (3, {"SamePartySize"}):
        assert desk.judge(*kim.seat(party(size))) == rules


@pytest.mark.parametrize(
    ("tier", "free"), [("regular", (0, 1, 2)), ("silver", (1, 2, 3)), ("gold", (2, 3, 3))]
)
def test_free_bags_by_membership_and_cabin(desk, tier, free):
    kim = desk.customer(tier)
    for cabin, fare, each in zip(
        ("basic_economy", "economy", "business"), (50, 100, 300), free, strict=True
    ):
        trip = {"cabin": cabin, "passengers": party(2), "total_baggages": 2 * each + 1}
        assert desk.judge(*kim.book(price=2 * fare + 50, nonfree_baggages=1, **trip)) == OK
        assert desk.judge(*kim.book(price=2 * fare, **trip)) == {"BagFee"}


def test_adding_bags(desk):
    kim = desk.customer("silver", passengers=party(2), total_baggages=2)
    assert desk.judge(*kim.bags(1, 0)) == {"BagsKept"}
    assert desk.judge(*kim.bags(2, 0)) == desk.judge(*kim.bags(4, 0)) == OK
    assert desk.judge(*kim.bags(4, 1)) == desk.judge(*kim.bags(5, 0)) == {"BagFee"}
    desk.do(*kim.bags(5, 1, kim.gifts[0]))
    assert desk.judge(*kim.bags(6, 2, kim.gifts[0])) == OK
    assert desk.judge(*kim.bags(7, 3, kim.gifts[0])) == {"GiftCardCoversBags"}


def test_paying_for_a_booking(desk):
    kim, other = desk.customer(), desk.customer()
    most = [kim.cards[0], kim.certificates[0], *kim.gifts[:3]]
    assert desk.judge(*kim.book(*[(id, 20) for id in most])) == OK
    for ids in kim.cards, kim.certificates, kim.gifts:
        assert desk.judge(*kim.book(*[(id, 100 / len(ids)) for id in ids])) == {"PaymentMix"}
    assert desk.judge(*kim.book((other.cards[0], 100))) == {"PaymentInProfile"}
    assert desk.judge(*kim.book((kim.cards[0], 110), (kim.gifts[0], -10))) == {"BookingArguments"}
    for price, rules in (259, {"PaymentAddsUp"}), (260, OK), (261, {"PaymentAddsUp"}):
        assert desk.judge(*kim.book(price=price, passengers=party(2), insurance="yes")) == rules
    for id in kim.gifts[0], kim.certificates[0]:
        assert desk.judge(*kim.book((id, 100))) == OK
        assert desk.judge(*kim.book((id, 70), (id, 60), insurance="yes")) == {
            "PaymentWithinBalance"
        }
    desk.do(*kim.book((kim.certificates[0], 1), (kim.gifts[0], 99)))
    assert desk.judge(*kim.book((kim.certificates[0], 100))) == {"PaymentInProfile"}
    assert desk.judge(*kim.book((kim.gifts[0], 2), (kim.cards[0], 98))) == {"PaymentWithinBalance"}


@pytest.mark.parametrize(("paid", "rules"), [(90, OK), (89, {"GiftCardCoversFlights"})])
def test_paying_for_a_change_in_which_one_flight_keeps_its_price(desk, paid, rules):
    flights = [leg() | {"price": 10}, leg("DEN-BOS") | {"price": paid}]
    kim = desk.customer(flight_type="round_trip", flights=flights, passengers=party(2))
    legs = leg() | {"price": 999}, leg("DEN-BOS", 21) | {"price": 1}
    assert desk.judge(*kim.fly(*legs, pay=kim.gifts[0])) == rules
    assert desk.judge(*kim.fly(*legs, pay=kim.certificates[0])) == {"ChangePaidByCard"}
    assert desk.judge(*kim.fly(*legs, pay="credit_card_0")) == {"PaymentInProfile"}


def test_the_cabin_asked_for_outlasts_results_and_lookups_but_not_the_reservation(desk):
    kim = desk.customer()
    desk.do(*kim.fly(leg(), cabin="business"), kim.trip)
    desk.do(*kim.bags(2, 0), kim.trip | {"total_baggages": 2})
    desk.do(*kim.look_up_trip(), kim.trip)
    assert desk.judge(*kim.cancel()) == OK
    desk.do(*kim.fly(leg(), cabin="basic_economy"), kim.trip)
    assert desk.judge(*kim.cancel()) == {"CancelEligible"}
    assert desk.judge(*kim.fly(leg(day=21))) == {"BasicEconomyKeepsFlights"}
    desk.do(*kim.book(), kim.booked(kim.key["reservation_id"]))
    assert desk.judge(*kim.fly(leg(day=21))) == OK


def test_a_booking_under_a_used_id_inherits_nothing(desk):
    kim = desk.customer("gold", flights=[leg(day=13)], insurance="yes")
    desk.do(*kim.fly(leg()))
    desk.do(*kim.cancel())
    late = desk.hold(*kim.seat(party(1)))
    assert (late["status"], len(late["warnings"])) == ("held", 1)
    assert "cancelled reservation" in late["warnings"][0]
    desk.post(f"/calls/{late['call']}/failed", {})
    assert desk.judge(*kim.certificate(100)) == OK
    desk.do(*kim.book(), kim.booked(kim.key["reservation_id"]))
    assert desk.judge(*kim.certificate(100)) == {"CertificateEarned"}
    assert desk.judge(*kim.cancel()) == OK


def test_a_later_lookup_corrects_what_an_effect_wrote(desk):
    kim = desk.customer()
    desk.do(*kim.book((kim.gifts[0], 100)))
    assert desk.judge(*kim.book((kim.gifts[0], 100))) == {"PaymentWithinBalance"}
    desk.do(*kim.look_up(), kim.profile)
    assert desk.judge(*kim.book((kim.gifts[0], 100))) == OK


@pytest.mark.parametrize(
    ("tier", "trip", "earns"),
    [
        ("regular", {}, False),
        ("silver", {}, True),
        ("gold", {"cabin": "basic_economy"}, True),
        ("regular", {"insurance": "yes"}, True),
        ("regular", {"cabin": "business"}, True),
        ("gold", {"flights": [leg(day=12)]}, False),
    ],
)
def test_who_earns_a_certificate_for_a_cancelled_flight(desk, tier, trip, earns):
    kim = desk.customer(tier, **{"flights": [leg(day=13)], "passengers": party(2)} | trip)
    assert desk.judge(*kim.certificate(200)) == (OK if earns else {"CertificateEarned"})
    assert desk.judge(*kim.certificate(100)) == {"CertificateEarned"}


@pytest.mark.parametrize(
    "change",
    [
        lambda kim: kim.cancel(),
        lambda kim: kim.fly(leg()),
        lambda kim: kim.bags(1, 0),
        lambda kim: kim.seat(party(2)),
    ],
)
def test_a_delay_earns_a_certificate_in_the_run_that_changes_the_trip(desk, change):
    kim = desk.customer(insurance="yes", flights=[leg(day=15)], passengers=party(2))
    run, other = desk.start_run(), desk.start_run()
    assert desk.judge(*kim.certificate(100), run) == {"CertificateEarned"}
    desk.do(*change(kim), run=run)
    assert desk.judge(*kim.certificate(100), run) == OK
    for amount, within in (200, run), (100, other), (100, None):
        assert desk.judge(*kim.certificate(amount), within) == {"CertificateEarned"}


def test_certificates_go_by_the_flights_first_booked_and_can_be_spent(desk):
    kim = desk.customer(flights=[leg(day=13), leg(day=15)])
    desk.do(*kim.fly(leg(day=21)))
    assert desk.judge(*kim.cancel()) == {"CancelEligible"}
    assert desk.judge(*kim.certificate(50)) == {"CertificateEarned"}
    desk.do(*kim.fly(leg(), cabin="business"))
    desk.do(*kim.certificate(50))
    desk.do(*kim.certificate(100), f"Certificate certificate_9 added to user {kim.id}.")
    assert desk.judge(*kim.certificate(100)) == {"CertificateOnce"}
    assert desk.judge(*kim.book(("certificate_9", 100))) == OK


def test_a_held_call_counts_until_it_fails(desk):
    kim = desk.customer("gold", flights=[leg(day=13)])
    pay = (kim.gifts[0], 61), (kim.cards[0], 39)
    for first, second, rule in [
        (kim.cancel(), kim.cancel(), "CancelOnce"),
        (kim.book(*pay), kim.fly(leg(day=21), pay=kim.gifts[0]), "GiftCardCoversFlights"),
        (kim.fly(leg(day=21), pay=kim.gifts[0]), kim.book(*pay), "PaymentWithinBalance"),
        (kim.fly(leg()), kim.cancel(), "CancelEligible"),
    ]:
        held = desk.hold(*first)
        assert held["status"] == "held"
        assert desk.judge(*second) == {rule}
        desk.post(f"/calls/{held['call']}/failed", {})
        assert desk.judge(*second) == OK


def test_a_second_certificate_waits_for_the_first(desk):
    tool, arguments = desk.customer("gold", flights=[leg(day=13)]).certificate(100)
    assert desk.hold(tool, arguments)["status"] == "held"
    second = desk.ada.post("/calls", json={"tool": tool, "arguments": arguments})
    assert second.json()["code"] == "call-conflict"


def test_a_run_keeps_to_its_customer(desk):
    kim = desk.customer("gold", flights=[leg(day=13)])
    own, other = desk.start_run(user_id=kim.id), desk.start_run(user_id="someone_else")
    calls = [kim.book(), kim.cancel(), kim.fly(leg()), kim.bags(1, 0), kim.seat(party(1))]
    for call in *calls, kim.certificate(100), kim.look_up(), kim.look_up_trip():
        assert desk.judge(*call, own) == OK
        assert desk.judge(*call, other) == {"OwnCustomer"}

    new = desk.customer(stored=False)
    run = desk.start_run(user_id=new.id)
    assert desk.judge(*new.look_up_trip(), run) == {"OwnCustomer"}
    desk.do(*new.look_up(), new.profile, run)
    assert desk.judge(*new.look_up_trip(), run) == OK


@pytest.mark.parametrize(("route", "order"), [("BOS-LAX", 1), ("BOS-SEA", -1)])
def test_lookups_feed_the_store_in_any_order_and_refusals_name_those_to_make(desk, route, order):
    where = {"origin": "BOS", "destination": route[4:]}
    kim = desk.customer(stored=False, flights=[leg(route)], **where)
    search = "search_direct_flight", where | {"date": "2024-05-20"}
    lookups = [
        (*kim.look_up_trip(), kim.trip),
        (*kim.look_up(), kim.profile),
        (*search, [flight(route) | on_sale()]),
    ]
    change = kim.fly(leg(route), cabin="business")
    for lookup in lookups[::order]:
        refusal = desk.hold(*change)
        assert refusal["status"] == "refused"
        assert lookup[0] in refusal["summary"] or "get_reservation_details" in refusal["summary"]
        desk.do(*lookup)
    assert desk.judge(*change) == OK


def test_a_search_updates_one_day_and_passes_over_a_connection_on_the_next(desk):
    search = {"origin": "DEN", "destination": "MIA", "date": "2024-05-20"}
    first, second = flight("DEN-ATL") | {"date": "2024-05-20"}, flight("ATL-MIA")
    pair = [first | on_sale(), second | on_sale() | {"date": "2024-05-21"}]
    desk.do("search_onestop_flight", search, [pair, pair])
    desk.do("search_direct_flight", search, [])
    desk.do("search_direct_flight", search, [first | on_sale(seats=1, extra=5)])
    desk.do(
        "search_direct_flight", search | {"date": "2024-05-22"}, [flight("DEN-ATL") | on_sale()]
    )
    dates = {"2024-05-20": on_sale(seats=1, extra=5), "2024-05-22": on_sale()}
    assert desk.ada.get("/records/air:Flight/DEN-ATL").json() == flight("DEN-ATL") | {
        "dates": dates
    }
    assert desk.ada.get("/records/air:Flight/ATL-MIA").json() == second | {"dates": {}}


def test_the_other_tools_always_go_ahead(desk):
    desk.do("list_all_airports", {}, {"BOS": "Boston"})
    desk.do("calculate", {"expression": "2 * 50"}, "100.0")
    desk.do("think", {"thought": "Gold members fly with three bags."}, "")
    desk.do("transfer_to_human_agents", {"summary": "A flown trip."}, "Transfer successful")
