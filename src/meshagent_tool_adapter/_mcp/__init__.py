"""The results of MCP servers, as MeshAgent's bridge hands them over."""
