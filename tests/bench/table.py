"""The figures that have a target, and the table that the benchmark ends with."""

from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    measured: float
    target: float  # The most that it may be.
    unit: str
    detail: str

    def __str__(self):
        digits = 2 if self.unit == "times" else 1 if self.measured < 100 else 0
        measured, target = f"{self.measured:.{digits}f} {self.unit}", f"{self.target:g} {self.unit}"
        verdict = "met" if round(self.measured, digits) <= self.target else "MISSED"
        return f"{self.measure:<56}{measured:>12}{target:>12}  {verdict:<8}{self.detail}".rstrip()


class Table:
    def __init__(self):
        self._rows = []

    def add(self, measure, measured, target, unit="", detail=""):
        self._rows.append(Row(measure, measured, target, unit, detail))
        print(self._rows[-1], flush=True)

    def add_ratio(self, measure, seconds, floor, target):
        self.add(measure, seconds / floor, target, "times", f"{seconds:.1f} s over {floor:.1f} s")

    def __str__(self):
        return "\n".join([f"{'Measure':<56}{'Measured':>12}{'Target':>12}", *map(str, self._rows)])
