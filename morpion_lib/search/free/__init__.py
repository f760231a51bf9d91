"""Games as sets of lines, free of any order and of any one start. Internal."""
