rule aggregate:
    """Gather every cell into the result files."""
    input:
        session.inputs("aggregate"),
    output:
        "results.csv",
        "summary.csv",
        "provenance.json",
        "details.json",
    log:
        "logs/aggregate.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("aggregate"),
        runtime=30,
    params:
        digest=session.digest("aggregate"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline aggregate all {log:q}'


rule report:
    """Draw the tables, the figures and the page."""
    input:
        session.inputs("report"),
    output:
        "report.html",
        "report.md",
        directory("tables"),
        directory("figures"),
    log:
        "logs/report.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("report"),
        runtime=30,
    params:
        digest=session.digest("report"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline report all {log:q}'
