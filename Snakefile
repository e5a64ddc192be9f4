# Paths are relative to the folder in which Snakemake starts, and products go under OUT.
# A cell is one method with one classifier on one data set; a batch is some of its runs or folds.
from pathlib import Path

from skewbench.bench.pipeline import hooks

ROOT = Path(workflow.snakefile).parent


configfile: ROOT / "config.yaml"


bench = hooks.load(config)
OUT = bench.out


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/run.smk"


# The held-out leaderboard is this same workflow, with another preset and a folder inside OUT.
if bench.settings.leaderboard:

    module leaderboard:
        snakefile:
            ROOT / "Snakefile"
        config:
            bench.leaderboard_config

    use rule * from leaderboard exclude all as leaderboard_*


include: "workflow/rules/report.smk"


hooks.check(bench, rules)

for own_rules in bench.settings.rules:

    include: own_rules


rule all:
    default_target: True
    input:
        unpack(measurements),
        answer=rules.report.output.receipt,
        advice=expand(rules.advise.output.receipt, dataset=bench.own_tables),


# `snakemake summary.csv` is short for its path under OUT.
for product in hooks.ANSWER:

    rule:
        name:
            product
        input:
            rules.report.output.receipt,


onstart:
    hooks.start(bench)


onsuccess:
    hooks.finish(bench)


onerror:
    hooks.finish(bench)
