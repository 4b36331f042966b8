"""What a job did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from devkit.errors import NotAvailableError


@dataclass
class Report:
    """What a job wrote, what it left out and why. Printing it gives a summary.

    Attributes:
        folder: Where the results are.
        written: Counts by what was counted, such as "images".
        left_out: Counts by what was left out and why.
        notes: What the format cannot hold, and the like.
    """

    folder: Path
    written: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Wrote to {self.folder}", *_counts(self.written)]
        if +self.left_out:
            lines += ["Left out", *_counts(self.left_out)]
        return "\n".join([*lines, *self.notes])

    def nothing_to_do(self, remedy: str) -> NotAvailableError:
        """The error for a job that had to leave everything out."""
        reasons = "; ".join(line.strip() for line in _counts(self.left_out)) or "no frames"
        return NotAvailableError(
            f"there is nothing to write ({' '.join(reasons.split())}); {remedy}"
        )


def _counts(counter: Counter[str]) -> list[str]:
    return [f"{count:>11,}  {what}" for what, count in counter.items() if count]
