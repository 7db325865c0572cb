DELETE { ?account till:balance ?before }
INSERT { ?account till:balance ?after }
WHERE {
    $this till:account ?account ; till:amount ?amount .
    ?account till:balance ?before .
    BIND (?before - ?amount AS ?after)
}
