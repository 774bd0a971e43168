"""Reads a refusal, and repairs the history that caused it. Start at `episode`."""
