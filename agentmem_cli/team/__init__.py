"""Team memory: joining, proposing, reviewing, checking and syncing, over plain git remotes."""
