"""Defines jobs, and runs them: on threads, in resumable parts, or on a Dask cluster.

A job (`job.py`) declares its columns and scores a batch of rows. A plan (`plan.py`) is a job with
the options of one run. `run.py` carries out a plan on files, and `in_memory.py` on a DataFrame.
Nothing here knows a game.
"""
