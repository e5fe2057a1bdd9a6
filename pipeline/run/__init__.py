"""Batches through a job, in order: on threads, in parts, or on a cluster."""
