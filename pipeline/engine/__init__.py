"""Jobs, and the running of them: on threads, in parts, or on a cluster.

Nothing here knows a game.
"""
