# Draw on the balance, and keep a record of the call.
DELETE { ?account shop:balance ?before }
INSERT {
    ?account shop:balance ?after .
    $this a shop:MeteredCall ; shop:account ?account ; shop:cost ?cost ; doxa:at $now .
}
WHERE {
    $this shop:account ?account ; shop:cost ?cost .
    ?account shop:balance ?before .
    BIND (?before - ?cost AS ?after)
}
