"""Text: measuring it, finding the failures in a log, and cutting it to a budget."""
