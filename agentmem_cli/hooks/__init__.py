"""`agentmem hook CLIENT`: a client's event comes in on stdin, and context for its agent goes out."""
