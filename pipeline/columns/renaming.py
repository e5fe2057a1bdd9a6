"""Naming output columns so that none is lost."""

from collections.abc import Collection, Sequence


def without_repeats(names: Sequence[str]) -> list[str]:
    """The names, with `_2`, `_3` and so on after each repeat."""
    taken, seen, result = set(names), dict[str, int](), []
    for name in names:
        unique = name
        while name in seen and unique in taken:
            seen[name] += 1
            unique = f"{name}_{seen[name]}"
        seen.setdefault(name, 1)
        taken.add(unique)
        result.append(unique)
    return result


def rename_collisions(names: Sequence[str], added: Collection[str]) -> list[str]:
    """The names that input columns keep when the `added` columns join them."""
    # Spreadsheets and SQL take "Score" and "score" for one name.
    reserved = {name.casefold() for name in added}
    taken, result = reserved | {name.casefold() for name in names}, []
    for name in names:
        if name.casefold() in reserved:
            while name.casefold() in taken:
                name += "_input"
            taken.add(name.casefold())
        result.append(name)
    return result
