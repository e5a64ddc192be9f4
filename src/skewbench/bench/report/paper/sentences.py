"""Fill in a template of sentences.yaml."""

from importlib.resources import files

import yaml

_TEMPLATES = yaml.safe_load(files(__package__).joinpath("sentences.yaml").read_text("utf-8"))


def say(name: str, **values: object) -> str:
    return _TEMPLATES[name].format(**values)
