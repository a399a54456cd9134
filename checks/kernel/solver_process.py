"""Z3 and cvc5 in a process of their own, run as a script: a line of JSON in, and a line out.

Either can overrun its limit in one long step, take Ctrl-C for itself, or crash.
"""

import ctypes
import json
import signal
import sys
from typing import Any

_DIGITS = 30  # of an irrational value in a model
_PARENT_DEATH_SIGNAL = 1  # Linux's prctl


def by_z3(request: dict[str, Any]) -> dict[str, Any]:
    """Asks Z3. A solution comes with the values of `names`, and the `others` that it breaks."""
    import z3

    context = z3.Context()
    if request["way"] == "nlsat":
        steps = "simplify", "propagate-values", "solve-eqs", "simplify", "tseitin-cnf", "nlsat"
        solver = z3.Then(*steps, ctx=context).solver()
    else:
        solver = z3.SimpleSolver(ctx=context)
    solver.set(rlimit=request["work"], ctrl_c=False)
    text, others, names = request["text"], request["others"], request["names"]
    extra = [*others, *(f"(assert (>= {name} 0.0))" for name in names)]
    parsed = list(z3.parse_smt2_string(text.replace("(check-sat)", "".join(extra)), ctx=context))
    own = len(parsed) - len(extra)
    solver.add(parsed[:own])
    reply: dict[str, Any] = {"answer": str(solver.check()), "version": z3.get_version_string()}
    if reply["answer"] == "sat":
        model = solver.model()
        truths = [model.eval(each, True) for each in parsed[own : own + len(others)]]
        values = [model.eval(each.arg(0), True) for each in parsed[own + len(others) :]]
        reply["broken"] = [i for i, truth in enumerate(truths) if not z3.is_true(truth)]
        reply["roots"] = [
            (place, [each.as_string() for each in x.poly()], x.index())
            for place, x in enumerate(values)
            if z3.is_algebraic_value(x)
        ]
        reply["values"] = [
            (x.approx(_DIGITS) if z3.is_algebraic_value(x) else x).as_string() for x in values
        ]
    return reply


def each_by_z3(request: dict[str, Any]) -> dict[str, Any]:
    """Asks Z3 which of the `others` cannot be met together with the text, each by itself."""
    import z3

    context, others = z3.Context(), request["others"]
    solver = z3.SimpleSolver(ctx=context)
    solver.set(rlimit=request["work"], ctrl_c=False)
    text = request["text"].replace("(check-sat)", "".join(others))
    parsed = list(z3.parse_smt2_string(text, ctx=context))
    solver.add(parsed[: -len(others)])
    answers = (solver.check(each) for each in parsed[-len(others) :])
    return {"answer": "sat", "broken": [i for i, x in enumerate(answers) if x == z3.unsat]}


def by_cvc5(request: dict[str, Any]) -> dict[str, Any]:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    options = {
        "lemmas": {"nl-cov": "false", "nl-ext-tplanes": "true", "nl-ext-factor": "true"},
        "coverings": {"nl-cov": "true", "nl-ext": "light"},
    }[request["way"]]
    for name, value in {
        "rlimit-per": str(request["work"]),
        "incremental": "false",
        **options,
    }.items():
        solver.setOption(name, value)
    parser, printed = cvc5.InputParser(solver), ""
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, request["text"], "claim")
    while not (command := parser.nextCommand()).isNull():
        printed += command.invoke(solver, parser.getSymbolManager())
    return {"answer": printed.split()[0], "version": cvc5.__version__}


_ASKED = {"z3": by_z3, "z3, on each": each_by_z3, "cvc5": by_cvc5}


def _end_after(seconds: float) -> None:
    """The system ends this process after so much more processor time, or never for 0."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.set_int_max_str_digits(0)  # a solution's numbers may be of any length
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    for line in sys.stdin:
        request = json.loads(line)
        _end_after(request["processor_seconds"])
        try:
            reply = _ASKED[request["solver"]](request)
        except Exception as error:
            reply = {"answer": "error", "error": f"{type(error).__name__}: {error}"}
        _end_after(0)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve()
