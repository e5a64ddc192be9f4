rule fetch:
    """Find a data set's files in the mirror or the cache, or download them."""
    input:
        files=lambda w: bench.local_files(w.dataset),
        history=HISTORY,
    output:
        manifest=OUT / "data/{dataset}/manifest.json",
    log:
        OUT / "logs/fetch/{dataset}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        access=lambda w: bench.access(w.dataset),
    params:
        source=lambda w: bench.source(w.dataset),
        origin=lambda w: bench.origin(w.dataset),
        code=stage_digest("data"),
        retry=retry(OUT / "data/{dataset}/manifest.json"),
    shell:
        f"{STEP} fetch"
        " --source {params.source:q} --access {resources.access:q}"
        " --manifest {output.manifest:q}"


rule prepare:
    """Parse the files into a table of typed columns and labels."""
    input:
        manifest=OUT / "data/{dataset}/manifest.json",
        history=HISTORY,
    output:
        dataset=OUT / "data/{dataset}/dataset.parquet",
    log:
        OUT / "logs/prepare/{dataset}.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(input.manifest),
        runtime=60,
    params:
        source=lambda w: bench.source(w.dataset),
        code=stage_digest("data"),
    shell:
        f"{STEP} prepare"
        " --source {params.source:q} --manifest {input.manifest:q}"
        " --dataset {output.dataset:q}"


# Images are prepared by a neural network. The SLURM profile gives this rule a GPU.
use rule prepare as embed with:
    wildcard_constraints:
        dataset=one_of(name for name, entry in bench.config.datasets.items() if entry.has_images),
    resources:
        processes=1,
        mem_mb=8000,
        runtime=24 * 60,


ruleorder: embed > prepare


rule split:
    """Draw the folds, and fit preprocessing on each one's training rows."""
    input:
        dataset=OUT / "data/{dataset}/dataset.parquet",
        manifest=OUT / "data/{dataset}/manifest.json",
        history=HISTORY,
    output:
        splits=directory(OUT / "data/{dataset}/splits"),
    log:
        OUT / "logs/split/{dataset}.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(input.dataset),
        runtime=60,
    params:
        splitting=lambda w: bench.splitting(w.dataset),
        code=stage_digest("scores"),
    shell:
        f"{STEP} split"
        " --splitting {params.splitting:q} --dataset {input.dataset:q}"
        " --manifest {input.manifest:q} --splits {output.splits:q}"
