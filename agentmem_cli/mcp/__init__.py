"""`agentmem mcp`: memory as tools, on the official SDK."""
