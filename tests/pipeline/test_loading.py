import subprocess
import sys

import pytest

from skewbench.pipeline import hashing


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("skewbench", "numpy"),
        ("skewbench.cli.app", "numpy"),
        ("skewbench.pipeline.__main__", "numpy"),
        ("skewbench.pipeline.plan", "sklearn torch pandas numba kaggle"),
        ("skewbench.sampling.trainable", "torch"),
    ],
)
def test_light_modules_stay_light(module, absent):
    code = f"import sys, {module}; print(*(m for m in {absent.split()} if m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_source_hash_follows_imports_and_ignores_comments(tmp_path, monkeypatch):
    def hashed(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        with monkeypatch.context() as patched:
            patched.setattr(hashing, "PACKAGE", tmp_path)
            patched.setattr(hashing, "_parsed", hashing._parsed.__wrapped__)
            return hashing.source_hash.__wrapped__("skewbench.method")

    first = hashed(method="def f():\n    from skewbench import used", used="x = 0", unused="y = 1")
    assert hashed(used='"""Words."""\nx = 0  # more words', unused="y = 2") == first
    assert len({first, hashed(used="x = 1"), hashed(used="x = None"), hashed(used="x = ''")}) == 4
