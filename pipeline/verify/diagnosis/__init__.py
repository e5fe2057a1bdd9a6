"""Finds the faults behind a program's wrong answers. `fault_model.py` defines the terms.

1. `evidence.py` keeps a sample of the answers, and every row that differs.
2. `search.py` fits a theory, which is a set of faults, to the sample.
3. `proof.py` tests the theory on fresh cases, and drops the faults that fail.
4. `explanations.py` counts the differences that each remaining fault reproduces exactly.
5. `patterns.py` describes the differences that are left.

`tally.py` runs these steps, and words the result.
"""
