INSERT { :all :pairs ?pair } WHERE { $this :number ?a, ?b BIND (?a * 1000 + ?b AS ?pair) }
