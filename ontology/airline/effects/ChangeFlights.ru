# Certificates go by the flights first booked, so keep those.
INSERT { ?reservation air:first_flights ?copy . ?copy air:flight_number ?flight ; air:date ?date }
WHERE {
    $this air:reservation_id ?reservation .
    ?reservation air:flights [ doxa:index ?place ; air:flight_number ?flight ; air:date ?date ] .
    FILTER NOT EXISTS { ?reservation air:first_flights ?earlier }
    BIND (IRI(CONCAT(STR(?reservation), ";first_flights;", STR(?place))) AS ?copy)
} ;

# A gift card gets the old fares back, and below pays the new ones.
DELETE { ?card air:amount ?balance }
INSERT { ?card air:amount ?left }
WHERE {
    {
        SELECT (SUM(?price) AS ?fares) {
            $this air:reservation_id [ air:passengers ?each ; air:flights [ air:price ?price ] ]
        }
    }
    $this air:payment_id ?card .
    ?card air:source "gift_card" ; air:amount ?balance .
    BIND (?balance + ?fares AS ?left)
} ;

# The new segments, under the names that an import would give them.
DELETE { ?reservation air:flights ?old . ?old ?property ?value }
INSERT {
    ?reservation air:flights ?new .
    ?new doxa:index ?place ; air:flight_number ?flight ; air:date ?date ;
        air:origin ?origin ; air:destination ?destination ; air:price ?price .
}
WHERE {
    {
        $this air:reservation_id ?reservation .
        ?reservation air:flights ?old .
        ?old ?property ?value .
    } UNION {
        $this air:reservation_id ?reservation ; air:cabin ?cabin ;
            air:flights [ doxa:index ?place ; air:flight_number ?flight ; air:date ?date ] .
        ?class air:cabin_name ?cabin .
        OPTIONAL { ?flight air:origin ?origin ; air:destination ?destination }
        OPTIONAL {
            ?reservation air:cabin ?cabin ;
                air:flights [ air:flight_number ?flight ; air:date ?date ; air:price ?price ]
        }
        OPTIONAL { ?flight air:dates [ air:date ?date ; air:prices [ ?class ?price ] ] }
        BIND (IRI(CONCAT(STR(?reservation), ";flights;", STR(?place))) AS ?new)
    }
} ;

DELETE { ?card air:amount ?balance }
INSERT { ?card air:amount ?left }
WHERE {
    {
        SELECT (SUM(?price) AS ?fares) {
            $this air:reservation_id [ air:passengers ?each ; air:flights [ air:price ?price ] ]
        }
    }
    $this air:payment_id ?card .
    ?card air:source "gift_card" ; air:amount ?balance .
    BIND (?balance - ?fares AS ?left)
} ;

# The result, and every later one, may report the old cabin. So the new one is kept beside it.
DELETE { ?reservation air:asked_cabin ?before }
INSERT { ?reservation air:asked_cabin ?cabin ; air:changed_in $run }
WHERE {
    $this air:reservation_id ?reservation .
    OPTIONAL { ?reservation air:asked_cabin ?before }
    OPTIONAL {
        $this air:cabin ?cabin
        FILTER NOT EXISTS { ?reservation air:cabin ?cabin }
    }
}
