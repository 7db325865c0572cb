INSERT { ?account bank:nickname ?name } WHERE { $this bank:account ?account ; bank:name ?name }
