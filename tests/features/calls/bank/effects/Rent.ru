INSERT { $result bank:locker ?locker } WHERE { $this bank:wants ?locker }
