"""`agentmem serve`: the Hub in a browser, and the Memory Core API."""
