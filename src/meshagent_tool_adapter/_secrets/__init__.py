"""Finds the values that stand under a secret key, and puts a placeholder in their place.

`keys` knows the names, and `in_json` and `in_text` do the hiding. A text is split into its `files`,
each of which is code or settings. `values` and `columns` then find the secrets in one of them,
with `next_word` as a net under both. `rows` does for JSON what `columns` does for text.
"""
