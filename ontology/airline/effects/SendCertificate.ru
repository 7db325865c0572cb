# The certificate counts against one reservation that earned it.
INSERT { ?reservation air:compensated_with ?earned }
WHERE {
    SELECT ?reservation ?earned {
        $this air:amount ?amount .
        {
            SELECT $this ?reservation
                (COUNT(DISTINCT ?passenger) * IF(?status = "cancelled", 100, 50) AS ?earned)
            {
                $this air:user_id/^air:user_id ?reservation .
                ?reservation air:cabin ?reported ; air:passengers ?passenger .
                OPTIONAL { ?reservation air:asked_cabin ?asked }
                OPTIONAL { ?reservation air:first_flights/air:departure/air:status ?status }
                OPTIONAL {
                    ?reservation air:flight_status ?status
                    FILTER NOT EXISTS { ?reservation air:first_flights ?segment }
                }
                FILTER (COALESCE(?asked, ?reported) = "business"
                    || EXISTS { ?reservation a air:CompensableReservation })
                FILTER (BOUND(?status) && (?status = "cancelled"
                    || ?status = "delayed" && EXISTS { ?reservation air:changed_in $run }))
            }
            GROUP BY $this ?reservation ?status
        }
        FILTER (?earned = ?amount)
        FILTER NOT EXISTS { ?reservation air:compensated_with ?earned }
    }
    ORDER BY ?reservation
    LIMIT 1
} ;

# It can pay for a booking at once. The result is a sentence that has its id, which the API reuses.
DELETE { ?certificate air:amount ?before }
INSERT {
    ?user air:payment_methods ?certificate .
    ?certificate a air:PaymentMethod ; air:id ?id ; air:source "certificate" ; air:amount ?amount .
}
WHERE {
    $this air:user_id ?user ; air:amount ?amount .
    FILTER (isLiteral($result) && REGEX(STR($result), "^Certificate \\w+ added"))
    BIND (STRBEFORE(STRAFTER(STR($result), " "), " ") AS ?id)
    BIND (IRI(CONCAT("urn:doxa:record:", STR(air:PaymentMethod), "/", ?id)) AS ?certificate)
    OPTIONAL { ?certificate air:amount ?before }
}
