"""One module for each rule, each with `main(key, job)`. They run in outdir."""
