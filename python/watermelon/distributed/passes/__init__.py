"""Reading Dask collections once, partition by partition."""
