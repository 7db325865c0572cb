# Push a step, which takes the action's own id.
DELETE { $beliefs dev:current ?here ; dev:lastStep ?step }
INSERT {
    $beliefs dev:current ?there ; dev:lastStep $this .
    $this dev:cameFrom ?here ; dev:stepBefore ?step .
}
WHERE {
    $this schema:object ?there .
    $beliefs dev:current ?here .
    OPTIONAL { $beliefs dev:lastStep ?step }
}
