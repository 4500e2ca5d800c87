import importlib
import sys

import pytest

from macrogrid.discovery import code

FILES = {
    "__init__": "",
    "method": "import numpy\nfrom .near import A\nclass Method:\n def f(self): import pack.late",
    "near": "from pack import far\nA = 1",
    "far": "",
    "late": "",
    "other": "",
}


@pytest.mark.parametrize("edited", ["method", "near", "far", "late", "other"])
def test_a_plugins_code_is_all_that_it_imports_from_its_package(edited, tmp_path, monkeypatch):
    (tmp_path / "pack").mkdir()
    for name, text in FILES.items():
        (tmp_path / f"pack/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    for name in [name for name in sys.modules if name.partition(".")[0] == "pack"]:
        del sys.modules[name]
    method = importlib.import_module("pack.method").Method
    before = code.of_class(method, with_imports=True)
    (tmp_path / f"pack/{edited}.py").write_text(FILES[edited] + "\nB = 2")
    assert (code.of_class(method, with_imports=True) == before) == (edited == "other")
