# Pop the last step.
DELETE {
    $beliefs dev:current ?here ; dev:lastStep ?step .
    ?step dev:cameFrom ?previous ; dev:stepBefore ?earlier .
}
INSERT { $beliefs dev:current ?previous ; dev:lastStep ?earlier }
WHERE {
    $beliefs dev:current ?here ; dev:lastStep ?step .
    ?step dev:cameFrom ?previous .
    OPTIONAL { ?step dev:stepBefore ?earlier }
}
