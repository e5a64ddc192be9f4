"""What the Snakefile calls: the plan of jobs and the step that each job runs."""
