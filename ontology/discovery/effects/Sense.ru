# Replace the node's edges. One that is found again is reaffirmed, and so is fresh again.
DELETE { ?node dev:notifies ?toldBefore ; dev:requires ?neededBefore }
INSERT {
    ?node a dev:Node ; dev:notifies ?told ; dev:requires ?needed .
    $beliefs dev:known ?node, ?told ; dev:visited ?node ; dev:current ?first .
}
WHERE {
    { $this schema:object ?node }
    UNION { $this schema:object ?node . ?node dev:notifies ?toldBefore }
    UNION { $this schema:object ?node . ?node dev:requires ?neededBefore }
    UNION { $this schema:object ?node ; schema:result/dev:notifies ?told }
    UNION { $this schema:object ?node ; schema:result/dev:requires ?needed }
    UNION { $this schema:object ?first FILTER NOT EXISTS { $beliefs dev:current ?current } }
    FILTER NOT EXISTS { $this schema:actionStatus schema:FailedActionStatus }
} ;

# An unmet requirement withdraws `cleared` from the node, and from all that require it in turn.
DELETE { $beliefs dev:cleared ?dependant }
WHERE {
    $this schema:object ?node ; schema:result/dev:requires ?needed .
    ?node ^dev:requires* ?dependant .
    FILTER NOT EXISTS { $beliefs dev:cleared ?needed }
    FILTER NOT EXISTS { $this schema:actionStatus schema:FailedActionStatus }
}
