"""Work on a Dask cluster. A Dask worker does a job as this machine would: in a child process."""
