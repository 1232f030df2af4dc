"""Runs each line of standard input, a JSON string of Python, as a notebook runs a cell. Answers on descriptor 3."""

import ast
import contextlib
import io
import json
import os
import sys

scope: dict[str, object] = {}
with os.fdopen(3, "w", buffering=1) as answers:
    for line in sys.stdin:
        answer: dict[str, object] = {}
        stdout = io.StringIO()
        try:
            cell = ast.parse(json.loads(line))
            last = cell.body.pop().value if isinstance(cell.body[-1], ast.Expr) else ast.Constant(None)
            with contextlib.redirect_stdout(stdout):
                exec(compile(cell, "cell", "exec"), scope)
                answer["value"] = eval(ast.unparse(last), scope)
        except BaseException as error:
            answer["error"] = f"{type(error).__name__}: {error}"
        print(json.dumps({**answer, "stdout": stdout.getvalue()}, default=repr), file=answers)
