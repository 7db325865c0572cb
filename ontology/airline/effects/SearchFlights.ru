# An offer is one day of a flight. File it under that flight, by the names that an import would give.

DELETE { ?flight ?field ?before }
INSERT {
    ?flight a air:Flight ; air:flight_number ?number ; ?field ?value ;
        doxa:map air:dates ; doxa:omits air:dates .
}
WHERE {
    $result air:flight_number ?number ; ?field ?value .
    FILTER (?field IN (air:origin, air:destination,
                       air:scheduled_departure_time_est, air:scheduled_arrival_time_est))
    BIND (IRI(CONCAT("urn:doxa:record:", STR(air:Flight), "/", ENCODE_FOR_URI(?number))) AS ?flight)
    OPTIONAL { ?flight ?field ?before }
} ;

# For a connection that leaves the next day, the API gives the seats and prices of the wrong day.
# So only offers for the date that was searched for are taken.
DELETE { ?day air:status ?oldStatus . ?figures ?class ?oldFigure }
INSERT {
    ?flight air:dates ?day .
    ?day air:date ?date ; air:status ?status ; ?table ?figures .
    ?figures ?class ?figure .
}
WHERE {
    $this air:date ?date .
    $result air:flight_number ?number ; air:status ?status ; ?table [ ?class ?figure ] .
    FILTER (?table IN (air:available_seats, air:prices))
    FILTER NOT EXISTS { $result air:date ?other FILTER (?other != ?date) }
    ?flight a air:Flight ; air:flight_number ?number .
    ?class air:cabin_name ?cabin .
    BIND (IRI(CONCAT(STR(?flight), ";dates;", STR(?date))) AS ?day)
    BIND (IRI(CONCAT(STR(?day), ";", STRAFTER(STR(?table), STR(air:)), ";")) AS ?figures)
    OPTIONAL { ?day air:status ?oldStatus }
    OPTIONAL { ?figures ?class ?oldFigure }
}
