"""Finds the faults behind a program's wrong answers. `fault_model.py` defines the terms.

1. `evidence.py` keeps a sample of the answers, and every row that differs.
2. `adapter.py` checks whether the program is handed the cases wrongly.
3. `fitting.py` has the game measure the program's tables. Then `search.py` adds the faults that
   fit best, to make a theory, and `proof.py` drops those that the answers do not bear out.
4. `regression.py` tells which faults are new since a baseline.
5. `explanations.py` counts the differences that each fault accounts for.
6. `patterns.py` describes the differences that are left.
7. `shrinking.py` makes each example as simple as it can.

`experiment.py` makes and asks the further cases. `steps.py` runs the steps, and `sections.py`
lays out the result.
"""
