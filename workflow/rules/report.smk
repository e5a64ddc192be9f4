rule aggregate:
    """Gather every cell into the result files."""
    input:
        unpack(measurements),
        base=bench.base_files,
        history=HISTORY,
    output:
        results=report(OUT / "results.csv", category="Results"),
        summary=report(OUT / "summary.csv", category="Results"),
        provenance=OUT / "provenance.json",
        details=OUT / "details.json",
    log:
        OUT / "logs/aggregate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        about=lambda w: bench.about,
        code=code.of_everything(),
    shell:
        f"{STEP} aggregate"
        " --splits {input.splits:q} --selections {input.selections:q} --cells {input.cells:q}"
        " --predictions {input.predictions:q} --base {input.base:q} --results {output.results:q}"
        " --summary {output.summary:q} --provenance {output.provenance:q}"
        " --details {output.details:q} --log {log:q} --about - <<< {params.about:q}"


checkpoint draw:
    """Draw the page with all its tables and figures."""
    input:
        results=[OUT / "results.csv", OUT / "provenance.json", OUT / "details.json"],
    output:
        pages=directory(OUT / ".drawn"),
    log:
        OUT / "logs/draw.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code.of_everything(),
    shell:
        f"{STEP} draw"
        " --results {input.results:q}"
        " --pages {output.pages:q} --log {log:q}"


rule table:
    input:
        csv=draft("tables/{name}.csv"),
        md=draft("tables/{name}.md"),
        tex=draft("tables/{name}.tex"),
    output:
        csv=report(OUT / "tables/{name}.csv", category="Tables"),
        md=OUT / "tables/{name}.md",
        tex=OUT / "tables/{name}.tex",
    log:
        OUT / "logs/table/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        'cp {input:q} "$(dirname {output.csv:q})" 2> {log:q}'


rule figure:
    input:
        png=draft("figures/{name}.png"),
        pdf=draft("figures/{name}.pdf"),
    output:
        png=report(OUT / "figures/{name}.png", category="Figures"),
        pdf=OUT / "figures/{name}.pdf",
    log:
        OUT / "logs/figure/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        'cp {input:q} "$(dirname {output.png:q})" 2> {log:q}'


rule report:
    """Put the page beside its tables and figures, and remove those of earlier pages."""
    input:
        pages=rules.draw.output.pages,
        parts=tables_and_figures,
    output:
        html=report(OUT / "report.html", category="Report"),
        markdown=OUT / "report.md",
    log:
        OUT / "logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        f"{STEP} report"
        " --pages {input.pages:q} --html {output.html:q} --markdown {output.markdown:q}"
        " --log {log:q}"
