"""Runs one check, named as MODULE.FUNCTION, in the environment that the runner has set."""

import importlib
import sys

from .common import skip

module, function = sys.argv[1].split(".")
try:
    checks = importlib.import_module(f"applications.{module}")
except ModuleNotFoundError as error:
    skip(f"Python has no module {error.name}")
getattr(checks, function)()
