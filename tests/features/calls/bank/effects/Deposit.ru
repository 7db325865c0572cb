DELETE { ?account bank:balance ?before ; bank:touched ?then }
INSERT { ?account bank:balance ?after ; bank:touched $now . $this a bank:Deposit ; bank:note [ bank:of ?amount ] }
WHERE {
    $this bank:account ?account ; bank:amount ?amount .
    ?account bank:balance ?before OPTIONAL { ?account bank:touched ?then }
    BIND (?before + ?amount AS ?after)
}
