# Every path in the rules is relative to outdir. A job is named by a key, such as a data set or
# data set/classifier/method.batch, and the plan holds its inputs and settings. The digest of
# those settings and of the source that the job runs tells Snakemake when to run it again.
from pathlib import Path

from skewbench.pipeline.session import Session

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve()


configfile: ROOT / "config.yaml"


session = Session(workflow, config)


workdir: session.outdir


include: "workflow/rules/data.smk"
include: "workflow/rules/select.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/advise.smk"
include: "workflow/rules/report.smk"


for own_rules in session.rules:

    include: own_rules


rule all:
    default_target: True
    input:
        session.targets,


onstart:
    session.start()


onsuccess:
    session.finish()


onerror:
    session.salvage()
