INSERT { $beliefs dev:cleared ?node }
WHERE { $this schema:object ?node }
