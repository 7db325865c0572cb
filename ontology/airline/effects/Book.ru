# Gift cards pay their part.
DELETE { ?card air:amount ?balance }
INSERT { ?card air:amount ?left }
WHERE {
    {
        SELECT ?card (SUM(?amount) AS ?drawn) {
            $this air:payment_methods [ air:payment_id ?card ; air:amount ?amount ]
        }
        GROUP BY ?card
    }
    ?card air:source "gift_card" ; air:amount ?balance .
    BIND (?balance - ?drawn AS ?left)
} ;

# A certificate is used up, whatever is left on it.
DELETE { ?user air:payment_methods ?certificate }
WHERE {
    $this air:user_id ?user ; air:payment_methods/air:payment_id ?certificate .
    ?certificate air:source "certificate" .
} ;

# The API uses an id again, and the new reservation inherits nothing from the old.
DELETE { ?old ?noted ?note . ?note ?property ?value }
WHERE {
    $result air:reservation_id ?id .
    ?old air:reservation_id ?id ; ?noted ?note .
    FILTER (?noted IN (air:asked_cabin, air:first_flights, air:changed_in, air:compensated_with))
    OPTIONAL { ?old air:first_flights ?note . ?note ?property ?value }
}
