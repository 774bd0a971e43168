"""Redacts a result, and works out which placeholders then stand in it."""
