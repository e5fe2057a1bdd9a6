"""Gets the other program's answers. Start with `answerers.py`."""
