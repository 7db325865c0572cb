INSERT { ?reservation air:status "cancelled" ; air:changed_in $run }
WHERE { $this air:reservation_id ?reservation }
