INSERT { ?bike hire:out true } WHERE { $this hire:bike ?bike }
