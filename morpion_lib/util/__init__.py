"""Errors, files, checkpoints, folders and intervals: nothing here knows about games."""
