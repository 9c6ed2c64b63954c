"""Starts a worker. Python or Blender runs this file as a script, outside any package.

It loads the very copy of Pratfall that it is in, whether installed, an extension or a checkout.
"""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).parents[2] / "__init__.py"
    spec = importlib.util.spec_from_file_location("pratfall", root)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module(f"{spec.name}.addon.batch.worker").serve()
