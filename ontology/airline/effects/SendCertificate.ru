# The certificate counts against one reservation that earned it.
INSERT { ?reservation air:compensated_with ?earned }
WHERE {
    SELECT ?reservation ?earned {
        $this air:user_id ?user ; air:amount ?amount .
        ?reservation air:user_id ?user .
        { ?reservation air:cancellation_certificate ?earned }
        UNION { ?reservation air:delay_certificate ?earned ; air:changed_in $run }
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
