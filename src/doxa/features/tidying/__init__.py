"""After bulk work, compact the index and fill the side indexes, so that no request has to."""
