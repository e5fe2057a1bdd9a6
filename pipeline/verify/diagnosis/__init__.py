"""Finds the faults behind a program's wrong answers. `fault_model.py` defines the terms.

1. `evidence.py` keeps a sample of the answers, and every row that differs.
2. `adapter.py` checks whether the program is handed the cases wrongly.
3. `fitting.py` has `search.py` propose a theory, which is a set of faults, and `proof.py` test each
   fault on the pairs of cases that `pairs.py` chooses.
4. `explanations.py` counts the differences that each proven fault reproduces exactly.
5. `patterns.py` describes the differences that are left.
6. `shrinking.py` makes each example as simple as it can.

`experiment.py` makes and asks the further cases. `tally.py` runs the steps, and `sections.py` lays
out the result.
"""
