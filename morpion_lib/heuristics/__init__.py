"""A reader's own rule for scoring moves, compiled. docs/experiments.md describes what it sees."""
