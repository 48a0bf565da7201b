"""Distilling with a language model: extract from each batch of conversations, then consolidate with memory."""
