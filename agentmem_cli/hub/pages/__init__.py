"""The Hub: pages rendered on the server, with no script."""
