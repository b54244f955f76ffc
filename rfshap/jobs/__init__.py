"""The workspace on disk, the queue and the worker."""
