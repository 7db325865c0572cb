INSERT { $beliefs desk:likes ?room } WHERE { $this desk:room ?room }
