__use_yte__: true
__definitions__:
  - from skewbench.bench.pipeline import machine
cores: ?machine.default_cores()
# Whatever --cores says, start no more jobs than this machine has cores and memory for.
resources:
  processes: ?machine.cores()
  mem_mb: ?machine.spare_megabytes()
set-resource-scopes:
  processes: local
scheduler: greedy
# One failed job costs only the work that depends on it.
keep-going: true
# The Snakefile holds a lock that dies with its process, so a killed run resumes as it is.
nolock: true
rerun-incomplete: true
# Each job prints a line of its own, and Snakemake the count of jobs done.
quiet: [rules, host, reason]
