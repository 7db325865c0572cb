DELETE { hire:till hire:takings ?before }
INSERT { hire:till hire:takings ?after . ?bike hire:out true }
WHERE {
    $this hire:bike ?bike ; hire:paid ?paid .
    hire:till hire:takings ?before
    BIND (?before + ?paid AS ?after)
}
