"""What every game's commands are made from. Only `invocation` imports pandas, and only to run."""
