"""What several commands share."""

INTERRUPTED = 130  # The exit status after Ctrl-C.
GAME_FILE = "MSR, Pentasol, or PyMorpionSolitaire's JSON"
