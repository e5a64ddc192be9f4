# snakemake --workflow-profile profiles/slurm; see docs/workflow.md.
executor: slurm
jobs: 100
scheduler: greedy
keep-going: true
nolock: true
rerun-incomplete: true
latency-wait: 60
# squeue works with and without SLURM's accounting database.
slurm-status-command: squeue
set-resources:
  embed:
    gpu: 1
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
