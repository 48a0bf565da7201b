"""The HTTP API of TencentDB Agent Memory, answered from markdown workspaces."""
