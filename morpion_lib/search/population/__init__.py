"""The population loop, with its ways to begin, to make a child and to restart. Internal."""
