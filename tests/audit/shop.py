"""A project with one fact that a branch can falsify."""

SETTINGS = "import os\nPORT = 8080\nTTL = 3600\nDEBUG = False\n"
FALSIFIED = SETTINGS.replace("3600", "60")
FACT = "Sessions last an hour."
CHECK = "grep -q 'TTL = 3600' settings.py"


def push_branch(clone, files, name="topic"):
    clone.switch(name, create=True)
    clone.commit(files)
    clone.git("push", "--quiet", "origin", name)
    clone.switch("main")


def found(report):
    return [(it.severity, it.path, it.line) for it in report.claims.doubts]
