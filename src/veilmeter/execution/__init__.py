"""Runs chunks of work on threads or a Dask cluster. Nothing else is parallel."""
