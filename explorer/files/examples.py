"""Published tables of counts, to try the methods on real data."""

from dataclasses import dataclass

import numpy as np

from explorer.data import Samples


@dataclass(frozen=True)
class Example:
    """`counts` lists every pattern, the first variable changing fastest from the spin `first`."""

    title: str
    credit: str
    names: tuple[str, ...]
    counts: str
    first: int

    def samples(self) -> Samples:
        n = len(self.names)
        changed = np.arange(2**n)[:, None] >> np.arange(n) & 1
        return Samples(
            self.first * (1 - 2 * changed),
            [int(count) for count in self.counts.split()],
            names=self.names,
            notes=[f"Data from {self.credit}.", "+1 is “yes” and −1 is “no” in every variable."],
            levels=[("no", "yes")] * n,
        )


EXAMPLES = {
    "car-workers": Example(
        "Heart risk factors of 1,841 Czech car workers",
        "Edwards and Havránek, Biometrika 72, 339 (1985)",
        (
            "smoking",
            "strenuous mental work",
            "strenuous physical work",
            "high blood pressure",
            "high lipoprotein ratio",
            "family history",
        ),
        "44 40 112 67 129 145 12 23 35 12 80 33 109 67 7 9 23 32 70 66 50 80 7 13 24 25 73 57 51 63"
        " 7 16 5 7 21 9 9 17 1 4 4 3 11 8 14 17 5 2 7 3 14 14 9 16 2 3 4 0 13 11 5 14 4 4",
        first=-1,
    ),
    "dayton": Example(
        "Substance use of 2,276 Dayton students",
        "Agresti, Categorical Data Analysis (2002)",
        ("alcohol", "cigarettes", "marijuana"),
        "911 3 44 2 538 43 456 279",
        first=1,
    ),
}
