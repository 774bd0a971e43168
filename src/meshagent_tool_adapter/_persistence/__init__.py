"""What a turn tells the host and its thread storage, and how a stored thread is restored."""
