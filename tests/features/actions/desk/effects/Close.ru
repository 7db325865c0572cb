INSERT { ?room desk:closed true } WHERE { $this desk:room ?room }
