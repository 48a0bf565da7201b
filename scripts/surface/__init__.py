"""What a release makes public. `python -m scripts.surface` records it, and tests/test_released_surface.py holds it."""
