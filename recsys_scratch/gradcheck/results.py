"""What a check found, as text and as a notebook display."""

from dataclasses import dataclass
from typing import NamedTuple

from .differences import TensorComparison


class Diagnosis(NamedTuple):
    kind: str  # docs/gradient-checks.md lists them
    message: str


NO_PATTERN = Diagnosis("unknown", "No known pattern fits. Work this one entry out by hand.")


@dataclass(frozen=True)
class Check:
    """One function's result. With a diagnosis, it failed."""

    name: str
    comparisons: tuple[TensorComparison, ...] = ()
    diagnosis: Diagnosis | None = None
    culprit: TensorComparison | None = None  # the tensor that the diagnosis is about

    @property
    def passed(self) -> bool:
        return self.diagnosis is None

    @property
    def n_entries(self) -> int:
        return sum(int((~c.at_kink).sum()) for c in self.comparisons)

    @property
    def largest_error(self) -> float:
        return max((float(c.errors.max(initial=0)) for c in self.comparisons), default=0.0)

    def explain(self) -> str:
        if self.diagnosis is None:
            return f"{self.name} agrees with finite differences."
        if self.diagnosis.kind == "blank":
            return f"{self.name} is not written yet."
        if self.culprit is None:
            return f"{self.name} fails its check.\n  {self.diagnosis.message}"
        c, lines = self.culprit, []
        if c.shapes_agree and c.wrong.any():
            lines.append(
                f"Worst entry: {c.name}{list(c.worst)} is {c.analytic[c.worst]:.6g} by the "
                f"backward pass, {c.numeric[c.worst]:.6g} by finite differences."
            )
        likely = "" if self.diagnosis.kind in ("unknown", "kinks") else "Likely mistake: "
        lines.append(likely + self.diagnosis.message)
        if also := [o.name for o in self.comparisons if not o.passed and o is not c]:
            lines.append(f"Also wrong: {', '.join(also)}.")
        return "\n  ".join([f"{self.name} gives a wrong gradient for {c.name}.", *lines])


@dataclass(frozen=True, repr=False)
class GradientReport:
    """Checks in the order they ran. They stop at the first failure, so it is the one to fix."""

    title: str
    checks: tuple[Check, ...]

    @property
    def failure(self) -> Check | None:
        return next((check for check in self.checks if not check.passed), None)

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def kind(self) -> str | None:
        """The kind of mistake, such as "sign"; None if all is well."""
        return self.failure.diagnosis.kind if self.failure and self.failure.diagnosis else None

    def __bool__(self) -> bool:
        return self.passed

    def require(self) -> None:
        """Raise a GradientError unless every check passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise GradientError(self)

    def rows(self) -> list[tuple[str, str, str, str]]:
        """(function, verdict, entries, largest error), with a function's checks merged."""
        rows = []
        for name in dict.fromkeys(check.name for check in self.checks):
            checks = [check for check in self.checks if check.name == name]
            verdict = "ok" if all(check.passed for check in checks) else "WRONG"
            entries = sum(check.n_entries for check in checks)
            error = f"{max(check.largest_error for check in checks):.0e}" if entries else ""
            rows.append((name, verdict, str(entries), error))
        return rows

    def summary(self) -> str:
        if self.failure:
            return self.failure.explain()
        entries = sum(check.n_entries for check in self.checks)
        kinks = sum(int(c.at_kink.sum()) for check in self.checks for c in check.comparisons)
        skipped = f" (not counting {kinks} at a kink)" if kinks else ""
        return f"{self.title}: all {entries:,} gradient entries agree{skipped}."

    def __repr__(self) -> str:
        rows = [HEADINGS, *self.rows()]
        width = max(len(row[0]) for row in rows)
        table = [f"{a:<{width}}  {b:<7}{c:>8}{d:>16}" for a, b, c, d in rows]
        return "\n".join([*table, self.summary()])

    def _repr_html_(self) -> str:
        from .display import report_html  # needs matplotlib, which is slow to import

        return report_html(self)


HEADINGS = ("function", "verdict", "entries", "max abs. error")


class GradientError(AssertionError):
    def __init__(self, report: GradientReport) -> None:
        super().__init__(report.summary())
        self.report = report
