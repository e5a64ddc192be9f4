rule fetch:
    """Find a data set's files in the mirror or the cache, or download them."""
    input:
        session.inputs("fetch"),
    output:
        "data/{key}/manifest.json",
    log:
        "logs/fetch/{key}.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("fetch"),
        runtime=600,
    params:
        digest=session.digest("fetch"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline fetch {wildcards.key:q} {log:q}'


rule prepare:
    """Parse the files, and embed images."""
    input:
        session.inputs("prepare"),
    output:
        "data/{key}/dataset.parquet",
    log:
        "logs/prepare/{key}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("prepare"),
        runtime=session.minutes("prepare"),
    params:
        digest=session.digest("prepare"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline prepare {wildcards.key:q} {log:q}'


rule split:
    """Draw the folds, and fit preprocessing on each one's training rows."""
    input:
        session.inputs("split"),
    output:
        directory("data/{key}/splits"),
    log:
        "logs/split/{key}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("split"),
        runtime=60,
    params:
        digest=session.digest("split"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline split {wildcards.key:q} {log:q}'
