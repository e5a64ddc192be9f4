"""Which data sets can be had, found out in seconds and without downloading."""

from concurrent.futures import ThreadPoolExecutor

from skewbench.config.load import Config
from skewbench.data.fetch import probe
from skewbench.errors import Unavailable


def allow_large(config: Config, name: str) -> bool:
    return config.settings.preset == "paper" or name in config.required


def unavailable(config: Config, names: list[str]) -> dict[str, str]:
    """The reason for each of `names` that cannot be had. A required one is an error."""

    def reason(name: str) -> str | None:
        entry = config.datasets[name]
        prepared = config.outdir / "data" / name / "dataset.parquet"
        if entry.local_files():
            if config.settings.rules:  # they may make the file
                return None
        elif prepared.is_file() and prepared.stat().st_size:
            return None
        return probe(entry, mirror=config.settings.mirror, allow_large=allow_large(config, name))

    with ThreadPoolExecutor(32) as pool:
        reasons = {
            name: why for name, why in zip(names, pool.map(reason, names), strict=True) if why
        }
    for name in sorted(reasons.keys() & config.required):
        raise Unavailable(f"The data set {name} is unavailable. {reasons[name]}")
    return reasons
