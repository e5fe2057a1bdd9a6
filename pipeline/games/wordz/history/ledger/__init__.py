"""The ledger: a folder that remembers every session that was counted, so that a night need bring
only the new ones.
"""
