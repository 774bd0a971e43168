"""Finds the values that stand under a secret key, and puts a placeholder in their place.

`keys` knows the names. `in_json` and `in_text` do the hiding. In a text, `lines` tells code from
settings, and `values`, `places` and `columns` each find secrets of one form.
"""
