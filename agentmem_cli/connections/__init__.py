"""Connecting agents' clients to memory, checking those connections, and importing what a client already has."""
