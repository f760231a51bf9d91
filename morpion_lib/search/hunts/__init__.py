"""Budgets, folders, workers and reports: nothing about any one method. Internal."""
