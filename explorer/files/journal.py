"""A sweep's file while the sweep runs: rows are saved as they finish, and picked up again."""

from collections import Counter
from pathlib import Path

from explorer.analysis.jobs import Row
from explorer.analysis.plan import Plan, Point
from explorer.analysis.sweeps import as_frame
from explorer.errors import InputError
from explorer.files.rows import Rows, added_columns, header, lines, parse, to_bytes, whole_lines
from explorer.files.saving import write_atomically


class Journal:
    """The rows of `plan` at `path`, starting from those that an earlier run left there.

    That run may have had fewer values or instances. Any other file is refused, untouched.
    """

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan = path, plan
        self.rows: Rows = {point: [] for point in plan.settings}
        try:
            if path.exists():
                self.rows |= self._earlier_rows()
        except (InputError, OSError) as error:
            raise InputError(f"cannot continue {path}: {error}. Choose another --out.") from None
        self._earlier = {
            (point, row.instance, row.series) for point, rows in self.rows.items() for row in rows
        }
        self._blank = not self._earlier
        self.tidy()

    def _earlier_rows(self) -> Rows:
        if not self.path.is_file():
            raise InputError("it is not a regular file")
        content = self.path.read_bytes()
        if not content or whole_lines(content) == header(self.plan):
            return {}
        earlier, rows = parse(content)
        if difference := self.plan.conflict_with(earlier):
            raise InputError(f"it is from another experiment, with {difference}")
        if added := added_columns(content, earlier):
            raise InputError(f"its column {added[0][:40]!r} is not the sweep's, and would be lost")
        return rows

    def done(self) -> set[tuple[Point, int]]:
        """The (point, instance) pairs for which the earlier run left every row."""
        counts = Counter((point, instance) for point, instance, _ in self._earlier)
        series = len(self.plan.experiment.series())
        return {key for key, count in counts.items() if count == series}

    def add(self, point: Point, rows: list[Row]) -> None:
        """Save the rows that are new; an instance that was cut short already has some."""
        fresh = [row for row in rows if (point, row.instance, row.series) not in self._earlier]
        description = self.plan.to_json() if self._blank else ""
        try:
            with self.path.open("ab") as file:
                file.write(lines({point: fresh}, description))
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None
        self.rows[point] += fresh
        self._blank = False

    def tidy(self) -> None:
        """Rewrite the file, with whole rows only and in the plan's order."""
        write_atomically(self.path, to_bytes(as_frame(self.plan, self.rows)))
