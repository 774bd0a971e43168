"""The two classes that put the adapter to work in an agent, the runner of a turn, and the CLI."""
