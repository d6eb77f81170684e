"""The studies of docs/tutorial.md. Run `python study.py` in this folder."""

from functools import partial

import ideabench
from model import train

idea = partial(train, momentum=0.9, decay=1.0, clip=1.0)
tune = {"lr": [0.03, 0.1, 0.3]}
study = partial(ideabench.study, train, idea, direction="minimize", tune=tune, name="smoothed")

print(study())
print(study(seeds=16))
print(study(seeds=16, vet=True, budget={"steps": [200, 800, 3200]}))
parts = {"no_momentum": {"momentum": 0}, "no_decay": {"decay": 0}, "no_clip": {"clip": 0}}
report = study(seeds=16, ablate=parts)
print(report.to_markdown())
