cores: all
scheduler: greedy
# One failed job costs only the work that depends on it.
keep-going: true
# The Snakefile holds a lock that dies with its process, so a killed run resumes as it is.
nolock: true
rerun-incomplete: true
# Each job prints a line of its own, and Snakemake the count of jobs done.
quiet: [rules, host, reason]
