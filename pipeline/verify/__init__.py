"""Testing another scoring program: cases, its answers, the comparison, and the diagnosis."""
