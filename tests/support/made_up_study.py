"""Study results made of plain random numbers, so that the right analysis of them is known.

A method's draws come from the truth's own distribution, shrunk towards its centre by `1 - spread`.
The sites of a replicate all share one state, which is the worst case for their Monte Carlo errors.
"""

import json
from dataclasses import dataclass, field

import numpy as np

from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store import study_layout as layout

NODES, TIPS = 6, 4


@dataclass
class Behaviour:
    spread: float = 1.0
    maps: int = 40
    failing: float = 0.0


@dataclass
class MadeUpStudy:
    replicates: int = 300
    methods: dict = field(
        default_factory=lambda: {"right": Behaviour(), "narrow": Behaviour(0.5, failing=0.1)}
    )
    grid: tuple = ({},)
    states: tuple = ("a", "b")
    from_prior: bool = False
    observed: layout.Observed | None = None
    seed: int = 1
    kind, grain = layout.KIND, 1

    def __post_init__(self):
        self.task_count = self.replicates * len(self.grid)
        self.tables, failures = {}, []
        for condition in range(len(self.grid)):
            self._make(condition, failures)
        if failures:
            task, method = map(np.array, zip(*sorted(failures), strict=True))
            replicate, condition = np.divmod(task, len(self.grid))
            columns = {"task": task, "replicate": replicate, "condition": condition, "method": method}
            self.tables[layout.FAILURES] = {**columns, "reason": np.full(len(task), "made to fail")}

    def _make(self, condition, failures):
        random, n, k = np.random.default_rng([self.seed, condition]), self.replicates, len(self.states)
        task = np.arange(n) * len(self.grid) + condition
        mean = random.uniform(2, 12, (n, 1, k * (k - 1)))
        chances = random.dirichlet(np.ones(k), n)

        def draw(count, spread):
            changes = np.rint(mean + spread * (random.poisson(mean, (n, count, mean.shape[-1])) - mean))
            time = 1 / k + spread * (random.dirichlet(np.ones(k), (n, count)) - 1 / k)
            rates = 5 + spread * random.normal(size=(n, count, 2))
            return changes.astype(np.uint32), layout.pack_shares(time), rates.astype(np.float32)

        changes, time, rates = (values[:, 0] for values in draw(1, 1.0))
        site_state = np.repeat(random.multinomial(1, chances).argmax(axis=1)[:, None], NODES + TIPS, axis=1)
        site_state[::3, [NODES - 1, -1]] = -1
        self.tables[layout.truth_table(condition)] = {
            "task": task,
            "true_changes": changes,
            "true_time": time,
            "site_state": site_state.astype(np.int16),
            "tie_breaker": random.random(n),
            "parsimony": random.poisson(10, n),
            "tip_counts": random.multinomial(50, np.full(k, 1 / k), n),
        }
        for number, (name, method) in enumerate(self.methods.items()):
            drawn_changes, drawn_time, drawn_rates = draw(max(method.maps, 1), method.spread)
            claimed = chances ** (1 / method.spread**2)
            site = np.repeat((claimed / claimed.sum(axis=1, keepdims=True))[:, None], NODES + TIPS, axis=1)
            failed = random.random(n) < method.failing
            failures += [(each, name) for each in task[failed]]
            self.tables[layout.method_table(condition, number)] = {
                "task": task,
                "failed": failed,
                "changes": drawn_changes[:, : method.maps].astype(np.uint16),
                "changes_step": np.ones(n, np.uint32),
                "time": drawn_time[:, : method.maps],
                "site": layout.pack_shares(random.multinomial(method.maps, site) if method.maps else site),
                "rates": drawn_rates,
                "true_rates": rates,
                "prior": np.tile(np.float32([10, 2]), (n, 1)),
                "converged": np.arange(n) != 7,
            }

    def description(self):
        methods = [
            layout.Method(name, "bayes", "ER", method.maps, max(method.maps, 1), ["rate", "log_likelihood"])
            for name, method in self.methods.items()
        ]
        conditions = [
            layout.Condition(values, self.states, NODES, TIPS, methods, self.from_prior, self.observed)
            for values in self.grid
        ]
        return layout.Description("made-up", self.seed, conditions, {}, self.observed and "maps.h5")

    def identity(self):
        return {"seed": self.seed}

    def header(self):
        return {"description": json.dumps(self.description().to_json())}

    def dimensions(self):
        return layout.DIMENSIONS

    def run(self, start, stop):
        kept = {
            name: (start <= table["task"]) & (table["task"] < stop) for name, table in self.tables.items()
        }
        return {
            name: {column: values[kept[name]] for column, values in table.items()}
            for name, table in self.tables.items()
        }

    def save(self, path, **options):
        run_job(self, path, **options).close()
        return path
