DELETE { ?task mem:status_enum ?status } INSERT { ?task mem:status_enum "done" }
WHERE { $this desk:task ?task OPTIONAL { ?task mem:status_enum ?status } }
