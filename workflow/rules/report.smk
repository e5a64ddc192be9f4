# Snakemake deletes a job's outputs before it runs, and again if it fails. So the jobs here declare
# only files under STATE, and the answer is replaced as a whole by skewbench.folder.


rule aggregate:
    """Gather every cell into the result files."""
    input:
        unpack(measurements),
        base=bench.base_files,
        history=HISTORY,
    output:
        results=report(STATE / "gathered/results.csv", category="Results"),
        summary=report(STATE / "gathered/summary.csv", category="Results"),
        provenance=STATE / "gathered/provenance.json",
        details=STATE / "gathered/details.json",
    log:
        OUT / "logs/aggregate.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        about=lambda w: bench.about,
    params:
        plan=lambda w: bench.plan_digest,
        code=stage_digest("results"),
    shell:
        f"{STEP} aggregate"
        " --splits {input.splits:q} --selections {input.selections:q} --cells {input.cells:q}"
        " --predictions {input.predictions:q} --base {input.base:q} --gathered {output:q}"
        " --about - <<< {resources.about:q}"


rule report:
    """Draw the page, tables and figures, and publish them with the result files."""
    input:
        gathered=rules.aggregate.output,
        leaderboard=OUT / LEADERBOARD / hooks.RECEIPT if bench.settings.leaderboard else [],
    output:
        receipt=OUT / hooks.RECEIPT,
        page=report(STATE / "preview/report.html", category="Report"),
        tables=report(
            directory(STATE / "preview/tables"), patterns=["{name}.csv"], category="Tables"
        ),
        figures=report(
            directory(STATE / "preview/figures"), patterns=["{name}.png"], category="Figures"
        ),
    log:
        OUT / "logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        out=lambda w: str(OUT),
        code=stage_digest("report"),
        retry=retry(OUT / hooks.RECEIPT, lambda receipt: hooks.is_published(OUT, receipt)),
    shell:
        f"{STEP} report"
        " --gathered {input.gathered:q} --out {params.out:q} --preview {output.page:q}"
        " --receipt {output.receipt:q}"


rule published:
    """Make each file of the answer a target. Snakemake deletes nothing for a rule with no command."""
    input:
        rules.report.output.receipt,
    output:
        OUT / "{file}",
    wildcard_constraints:
        file=one_of(hooks.ANSWER) + r"|tables/[\w-]+\.(csv|md|tex)|figures/[\w-]+\.(png|pdf)",
    localrule: True


rule advise:
    """Under the preset `compare`: have that command choose a model for a user's table."""
    input:
        table=lambda w: bench.local_files(w.dataset),
        manifest=OUT / "data/{dataset}/manifest.json",
    output:
        receipt=STATE / "advice/{dataset}.json",
    log:
        OUT / "logs/advise/{dataset}.log",
    conda:
        ENVIRONMENT
    resources:
        processes=1,
        mem_mb=lambda w, input: megabytes(input.manifest),
        runtime=bench.minutes(2),
    params:
        advice=lambda w: bench.advice(w.dataset),
        out=lambda w: str(bench.advice_folder(w.dataset)),
        code=stage_digest("scores"),
        retry=retry(STATE / "advice/{dataset}.json", advice_is_published),
    shell:
        f"{STEP} advise"
        " --advice {params.advice:q} --out {params.out:q} --receipt {output.receipt:q}"
