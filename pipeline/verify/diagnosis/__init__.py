"""Explanations for wrong answers.

One is reported only if re-scoring under it gives those answers.
"""
