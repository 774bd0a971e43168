"""JSON: reading any Python value, writing and parsing it, and finding the files inside it."""
