"""Work on a Dask cluster. A Dask worker does a job as this machine would: in a child process.

Jobs run in the command's folder, with the worker's environment variables. If every worker has gone,
the command waits 60 s for a new one. Finished work is kept, and can be completed without a cluster.
"""
