"""Catan number tokens, and the corners that touch them."""
