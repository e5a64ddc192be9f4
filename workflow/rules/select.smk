rule select:
    """Cross-validate classifiers inside each split's training rows."""
    input:
        session.inputs("select"),
    output:
        "selection/{key}.json",
    log:
        "logs/select/{key}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("select"),
        runtime=session.minutes("select"),
    params:
        digest=session.digest("select"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline select {wildcards.key:q} {log:q}'
