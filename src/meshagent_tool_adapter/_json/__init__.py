"""JSON: reading any Python value, writing it, shrinking it, and finding the files inside it."""
