"""The `scorepipe` command: the games' commands, `cases`, `verify`, `sample`, and exit codes."""
