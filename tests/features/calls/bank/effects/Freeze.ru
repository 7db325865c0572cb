INSERT { ?account bank:state "frozen" } WHERE { $this bank:account ?account }
