"""Distilling: sessions and daily logs into atoms and procedures, and atoms into scenarios and a profile."""
