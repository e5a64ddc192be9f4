"""Which data sets are out of reach, as far as can be told without the network."""

from skewbench.bench.config import Config
from skewbench.bench.pipeline.settings import Access
from skewbench.data.fetch import probe
from skewbench.errors import Unavailable


def access(config: Config, name: str) -> Access:
    required = name in config.required
    allow_large = required or config.settings.preset == "paper"
    return Access(mirror=config.settings.mirror, allow_large=allow_large, required=required)


def unavailable(config: Config, names: list[str]) -> dict[str, str]:
    """The reason for each of `names` that cannot be had. A required one is an error."""
    reasons = {name: reason for name in names if (reason := _obstacle(config, name))}
    for name in sorted(reasons.keys() & config.required):
        raise Unavailable(f"The data set {name} is unavailable. {reasons[name]}")
    return reasons


def _obstacle(config: Config, name: str) -> str | None:
    entry = config.datasets[name]
    prepared = config.outdir / "data" / name / "dataset.parquet"
    if files := entry.local_files():
        if config.settings.rules and not all(path.exists() for path in files):
            return None  # Snakemake finds the rule that makes it, or says that there is none
    elif prepared.is_file() and prepared.stat().st_size:
        return None
    allowed = access(config, name)
    return probe(entry, mirror=allowed.mirror, allow_large=allowed.allow_large)
