"""Run by a worker's interpreter: loads this project's folder as `danqing`, whatever that folder is called.

So the tools are always the plugin's version, and upgrading the plugin needs no second installation.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("danqing", Path(__file__).resolve().parents[2] / "__init__.py")
    if spec and spec.loader:
        sys.modules["danqing"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["danqing"])
    module, function = sys.argv[1].split(":")
    getattr(importlib.import_module(f"danqing.processing.{module}"), function)()
