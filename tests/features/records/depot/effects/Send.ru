DELETE { ?parcel depot:state ?old } INSERT { ?parcel depot:state depot:sent }
WHERE { $this depot:parcel ?parcel OPTIONAL { ?parcel depot:state ?old } }
