"""The default suite catches every small change to a sound scorer that can alter an answer."""

import ast
import copy
import inspect
from pathlib import Path

import pytest

from tests.verify import sound_scorers

SOURCE = ast.parse(Path(sound_scorers.__file__).read_text(encoding="utf-8"))
FUNCTIONS = {
    "scrabble": {"value_of", "need", "scrabble"},
    "board": {"value_of", "need", "word_through", "word_score", "check_placement", "board"},
}
OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.Gt: [ast.GtE, ast.Eq],
    ast.GtE: [ast.Gt, ast.Eq],
    ast.Eq: [ast.GtE, ast.LtE, ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
# The mutants that cannot give another answer to a legal play.
EQUIVALENT = {
    "scrabble": set(),
    "board": {
        # No word is longer than the board.
        "for distance in range(1, 16):",
        # Both ways are walked.
        "square = (row - steps, column) if is_down else (row, column + steps)",
        "square = (row + steps, column) if is_down else (row, column - steps)",
        # No rack holds eight tiles.
        "if len(new) >= 7:",
    },
}


def variants_of(node):
    """Each small change to one node."""
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield from (ast.Constant(node.value + step) for step in (1, -1))
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        for other in OPERATORS.get(type(node.op), ()):
            yield type(node)(**vars(node) | {"op": other()})
    if isinstance(node, ast.Compare):
        for other in OPERATORS.get(type(node.ops[0]), ()):
            yield ast.Compare(node.left, [other()], node.comparators)
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=node.lineno)
    if isinstance(node, ast.If):
        yield ast.If(ast.Constant(True), node.body, [])
    if isinstance(node, ast.Break):
        yield ast.Continue()
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
        yield ast.Pass()
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
        yield node.func.value


def mutants(job):
    """Each mutant's line as it then reads, and its source."""
    source = ast.unparse(SOURCE)
    for number, function in enumerate(SOURCE.body):
        if getattr(function, "name", None) in FUNCTIONS[job]:
            for place, node in enumerate(ast.walk(function)):
                for variant in variants_of(node):
                    tree = copy.deepcopy(SOURCE)
                    target = list(ast.walk(tree.body[number]))[place]
                    target.__class__, target.__dict__ = type(variant), vars(variant)
                    changed = ast.unparse(tree)
                    lines = zip(source.splitlines(), changed.splitlines(), strict=False)
                    old, new = next(pair for pair in lines if pair[0] != pair[1])
                    yield new.strip() if new.strip() != "pass" else f"no {old.strip()}", changed
    values = sound_scorers.VALUES.split()
    for place, value in enumerate(values):
        changed = " ".join([*values[:place], str(int(value) + 1), *values[place + 1 :]])
        yield f"letter {place}", f"{source}\nVALUES = {changed!r}"
    for row, line in enumerate(sound_scorers.PREMIUMS if job == "board" else ()):
        for column, premium in enumerate(line):
            for other in set(".dtDT") - {premium}:
                rows = list(sound_scorers.PREMIUMS)
                rows[row] = line[:column] + other + line[column + 1 :]
                yield f"{row}, {column} is {other}", f"{source}\nPREMIUMS = {rows!r}"


def passes(source, job, cases):
    names = {}
    exec(source, names)
    parameters = inspect.signature(names[job]).parameters
    for case in cases:
        arguments = {name: case[name] for name in parameters}
        if arguments.get("word_multiplier", "").lstrip("-").isdecimal():
            arguments["word_multiplier"] = int(arguments["word_multiplier"])
        try:
            answer = str(names[job](**arguments))
        except Exception:
            answer = ""
        if answer != case["expected_score"]:
            return False
    return True


@pytest.mark.parametrize("job", ["scrabble", pytest.param("board", marks=pytest.mark.slow)])
def test_every_mutant_is_caught(cli, job):
    cases = cli(f"cases {job}").rows
    assert passes(ast.unparse(SOURCE), job, cases)
    survivors = {name for name, source in mutants(job) if passes(source, job, cases)}
    assert survivors == EQUIVALENT[job]
