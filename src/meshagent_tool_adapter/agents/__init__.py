"""Puts the adapter to work in MeshAgent's agents."""
