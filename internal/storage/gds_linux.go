package storage

import "errors"

func (s *Store) startGDS() error { return errors.New("--storage-backend: GDS is not built yet") }
