"""Recomputes Wordz levels from a game's export, and finds the stored levels that must change.

A run takes these steps:

planning, headers         Read from the headers what kind of table it is.
side_tables, known, ids   Number the players of --stored and --opening.
rows, marks               Reduce each batch to narrow columns: the player's number, and so on.
sessions, totals, replay  One job for each kind of table. Each decides which rows count, with the
                          help of `history`, and gives every player's total.
changes, identities       Find each player's range, and whether their stored level may change.
doubts, report            Word the doubts, and make the tables and the summary.

`sync.py` runs those steps on a database, and applies the changes. `ledger.py` exports the sessions
of a ledger.
"""
