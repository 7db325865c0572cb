DELETE { ?account bank:balance ?before } INSERT { ?account bank:balance ?after }
WHERE {
    $this bank:account/bank:paysFrom ?account ; bank:amount ?amount .
    ?account bank:balance ?before BIND (?before - ?amount AS ?after)
}
