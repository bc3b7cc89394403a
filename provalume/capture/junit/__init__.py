"""JUnit XML reports: each test's result, and the command that runs that test."""

from provalume.capture.junit.document import LARGEST_REPORT, parse
from provalume.capture.junit.folders import Folders
from provalume.capture.junit.runners import Result, results

__all__ = ["LARGEST_REPORT", "Folders", "Result", "parse", "results"]
