"""JSON: writing any value, shrinking it by structure, and finding the images inside it."""
