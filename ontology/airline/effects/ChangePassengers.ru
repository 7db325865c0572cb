# No rule asks who the passengers are, so their names are left to the result.
INSERT { ?reservation air:changed_in $run }
WHERE { $this air:reservation_id ?reservation }
