DELETE { ?room desk:lastBooked ?earlier }
INSERT { $this a desk:Book ; desk:room ?room ; desk:by $speaker ; desk:on $today . ?room desk:lastBooked $now }
WHERE { $this desk:room ?room OPTIONAL { ?room desk:lastBooked ?earlier } }
