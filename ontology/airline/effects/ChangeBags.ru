# A gift card pays for the further bags.
DELETE { ?card air:amount ?balance }
INSERT { ?card air:amount ?left }
WHERE {
    $this air:payment_id ?card ; air:nonfree_baggages ?after ;
        air:reservation_id/air:nonfree_baggages ?before .
    ?card air:source "gift_card" ; air:amount ?balance .
    FILTER (?after > ?before)
    BIND (?balance - 50 * (?after - ?before) AS ?left)
} ;

DELETE { ?reservation air:total_baggages ?oldTotal ; air:nonfree_baggages ?oldPaid }
INSERT { ?reservation air:total_baggages ?total ; air:nonfree_baggages ?paid ; air:changed_in $run }
WHERE {
    $this air:reservation_id ?reservation ; air:total_baggages ?total ; air:nonfree_baggages ?paid .
    OPTIONAL { ?reservation air:total_baggages ?oldTotal ; air:nonfree_baggages ?oldPaid }
}
