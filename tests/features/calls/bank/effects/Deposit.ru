DELETE { ?account bank:balance ?before }
INSERT { ?account bank:balance ?after . $this a bank:Deposit ; bank:note [ bank:of ?amount ] }
WHERE {
    $this bank:account ?account ; bank:amount ?amount .
    ?account bank:balance ?before BIND (?before + ?amount AS ?after)
}
