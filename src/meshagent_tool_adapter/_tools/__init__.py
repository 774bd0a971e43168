"""MeshAgent's built-in and native tools, the read-back tools, and the check on writes."""
