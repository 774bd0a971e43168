"""What outlasts one result: the turn, the history, and the conversation's part of a store."""
