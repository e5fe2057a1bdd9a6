"""Tests another scoring program against our rules.

A case is one row of input. `suites/` has each job's cases and known faults, `programs/` gets the
program's answers, and `comparison.py` gives each case a verdict. `diagnosis/` then looks for the
faults behind the wrong answers, and `report.py` sums up. `plan.py` ties these steps into one run.
"""
