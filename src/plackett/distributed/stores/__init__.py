"""Where the shards lie during a fit: in temporary files, or with Dask workers."""
