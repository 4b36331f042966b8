"""What a job did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from devkit.errors import NotAvailableError
from devkit.io.journal import Outcome


@dataclass
class Report:
    """What a job wrote, what it left out and why. Printing it gives a summary.

    Attributes:
        folder: Where the results are.
        written: Counts by what was counted, such as "images".
        left_out: Counts by what was left out and why.
        notes: What the format cannot hold, and the like.
        steps: How many pieces the job had,
        steps_kept: and how many of them an earlier run had done.
    """

    folder: Path
    written: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    steps: int = 0
    steps_kept: int = 0

    def __str__(self) -> str:
        lines = [f"Wrote to {self.folder}", *_counts(self.written)]
        if +self.left_out:
            lines += ["Left out", *_counts(self.left_out)]
        if self.steps_kept:
            lines.append(f"{self.steps_kept:,} of {self.steps:,} steps were already up to date.")
        return "\n".join([*lines, *self.notes])

    def add(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """Count what some steps did."""
        counted = list(outcomes)
        for outcome in counted:
            self.written.update(outcome.written)
            self.left_out.update(outcome.left_out)
            self.steps, self.steps_kept = self.steps + 1, self.steps_kept + outcome.was_done
        return counted

    def nothing_to_do(self, remedy: str) -> NotAvailableError:
        """The error for a job that had to leave everything out."""
        reasons = "; ".join(f"{what}: {count:,}" for what, count in (+self.left_out).items())
        return NotAvailableError(f"there is nothing to write ({reasons or 'no frames'}); {remedy}")


def _counts(counter: Counter[str]) -> list[str]:
    return [f"{count:>11,}  {what}" for what, count in counter.items() if count]
