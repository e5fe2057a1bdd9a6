from tests.levels.databases import game, postgres, server, sqlite

__all__ = ["game", "postgres", "server", "sqlite"]
