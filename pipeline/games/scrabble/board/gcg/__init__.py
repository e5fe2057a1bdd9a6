"""The reader of GCG game records."""
