"""Reads each row of a result sheet, and the files of tournament software."""
