"""A team whose memory is in the code's own repository, under `.agentmem/`. `workspace/mirrors.py` recalls it."""
