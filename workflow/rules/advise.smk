rule advise:
    """Under the preset `compare`: recommend a pair, fit it on all rows and store it."""
    input:
        unpack(measurements),
        dataset=lambda w: expand(rules.prepare.output.dataset, dataset=bench.datasets),
        results=[OUT / "results.csv", OUT / "provenance.json", OUT / "details.json"],
    output:
        advice=directory(OUT / "advice"),
    log:
        OUT / "logs/advise.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(*input.splits),
        runtime=bench.minutes(2),
    params:
        code=code.of_everything(),
    shell:
        f"{STEP} advise"
        " --dataset {input.dataset:q} --splits {input.splits:q} --cells {input.cells:q}"
        " --predictions {input.predictions:q} --results {input.results:q}"
        " --advice {output.advice:q} --log {log:q}"
