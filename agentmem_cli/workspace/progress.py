"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with what is done, and the total
