DELETE { ?room desk:capacity ?before } INSERT { ?room desk:capacity ?after }
WHERE { $this desk:room ?room ; desk:seats ?more . ?room desk:capacity ?before BIND (?before + ?more AS ?after) }
