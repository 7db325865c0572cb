DELETE { ?account bank:balance ?before } INSERT { ?account bank:balance ?after }
WHERE {
    $this bank:account ?account ; bank:amount ?amount .
    ?account bank:balance ?before BIND (?before - ?amount AS ?after)
} ;
DELETE { ?account bank:balance ?before } INSERT { ?account bank:balance ?after }
WHERE {
    $this bank:to ?account ; bank:amount ?amount .
    ?account bank:balance ?before BIND (?before + ?amount AS ?after)
}
