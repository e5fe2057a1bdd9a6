"""Wordz levels from players' histories as a database exports them: out of order, with repeats.

`levels.py` is the job, and the place to start. It calls on the other modules in this order:

rows, opening   Parse the input, and the side files of opening totals and stored levels.
ordering, ids   Deduplicate each player's rows, and decide which of them count.
totals          Add up the rows that count.
doubts, ranges  Find each reason why a total may be wrong (a doubt), and by how much.
moves           Decide whether each player's stored level may change.
refusals        Word the errors of the rows that do not count.
advice, changes Write the output tables and the summary.

`ledger/` keeps the sessions between runs, so that a run can go on from the one before.
"""
