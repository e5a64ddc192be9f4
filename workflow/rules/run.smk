rule run_cell:
    """Run a batch of one cell's runs or folds. A failure is recorded as its status."""
    input:
        session.inputs("run"),
    output:
        "cells/{key}.json",
    log:
        "logs/run/{key}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("run"),
        runtime=session.minutes("run"),
    params:
        digest=session.digest("run"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline run {wildcards.key:q} {log:q}'
