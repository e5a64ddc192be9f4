rule advise:
    """Under the preset `compare`: recommend a pair, fit it on all rows and store it."""
    input:
        session.inputs("advise"),
    output:
        directory("advice"),
    log:
        "logs/advise.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=session.memory("advise"),
        runtime=session.minutes("advise"),
    params:
        digest=session.digest("advise"),
    shell:
        '"$SKEWBENCH_PYTHON" -P -m skewbench.pipeline advise all {log:q}'
