DELETE { ?account bank:balance ?before }
INSERT { ?account bank:balance ?after . $this a bank:Wire ; bank:receipt $result ; bank:paid ?fee }
WHERE {
    $this bank:account ?account ; bank:amount ?amount .
    $result bank:fee ?fee .
    ?account bank:balance ?before BIND (?before - ?amount AS ?after)
}
