"""What happened: transcripts, session files and daily logs."""
