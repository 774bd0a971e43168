"""The two classes that put the adapter to work in an agent, their turn, and the CLI."""
