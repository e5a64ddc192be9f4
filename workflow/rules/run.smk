rule select:
    """Cross-validate classifiers inside each split's training rows."""
    input:
        splits=OUT / "data/{dataset}/splits",
    output:
        table=OUT / "selection/{dataset}/{classifier}.json",
    log:
        OUT / "logs/select/{dataset}/{classifier}.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(input.splits),
        runtime=lambda w: bench.minutes(
            bench.settings.dataset_folds(w.dataset) * bench.settings.repeats
        ),
        limits=bench.limits,
    params:
        selection=lambda w: bench.selection(w.dataset, w.classifier),
        code=lambda w: bench.code(w.dataset, w.classifier),
        retry=retry(OUT / "selection/{dataset}/{classifier}.json"),
    shell:
        f"{STEP} select"
        " --selection {params.selection:q} --limits {resources.limits:q}"
        " --splits {input.splits:q} --table {output.table:q}"


rule run_cell:
    """Run a batch of one cell's runs or folds. A failure is recorded as its status."""
    input:
        splits=OUT / "data/{dataset}/splits",
        selection=selection,
    output:
        cell=OUT / "cells/{dataset}/{classifier}/{method}/{batch}.json",
        predictions=OUT / "predictions/{dataset}/{classifier}/{method}/{batch}.parquet",
    log:
        OUT / "logs/run/{dataset}/{classifier}/{method}/{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(input.splits),
        runtime=bench.minutes(bench.settings.batch_size),
        limits=bench.limits,
    params:
        cell=lambda w: bench.cell(w.dataset, w.classifier, w.method),
        runs=lambda w: bench.runs(w.dataset, w.classifier, w.method, w.batch),
        code=lambda w: bench.code(w.dataset, w.classifier, w.method),
        retry=retry(OUT / "cells/{dataset}/{classifier}/{method}/{batch}.json"),
    shell:
        f"{STEP} run"
        " --cell {params.cell:q} --runs {params.runs}"
        " --limits {resources.limits:q} --splits {input.splits:q} --selection {input.selection:q}"
        " --scores {output.cell:q} --predictions {output.predictions:q}"


# AutoGluon needs an older pandas than the rest of skewbench, so it runs only with `--sdm conda`.
use rule run_cell as run_autogluon with:
    wildcard_constraints:
        method="autogluon",
    conda:
        ROOT / "envs/autogluon.yaml"


ruleorder: run_autogluon > run_cell
