"""A likelihood summed over shards, which are streamed from disk or kept by Dask workers."""
