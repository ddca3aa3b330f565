"""One pipeline on three customer tables: every segment gets its own headline and a sound rule.

python checks/segments.py DATA_FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

TABLES = ["Mall_Customers.csv", "CC GENERAL.csv", "marketing_campaign.csv"]
LEAST = 0.7  # precision, and coverage


def clusterctl(*words, stdin=None):
    command = [sys.executable, "-m", "clusterctl", *words, "-q"]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def is_clear(table):
    labelled = clusterctl("kmeans", table, "--missing", "mean")
    clusters = json.loads(clusterctl("profile", "--json", stdin=labelled))["clusters"]
    print(table.name)
    for each in clusters:
        rule = each["rule"]
        print(f"  {each['cluster']} ({each['share']:.0%}): {each['headline']}")
        print(f"      {rule['text']}: {rule['precision']:.0%}, {rule['coverage']:.0%}")
    weakest = min(each["rule"][figure] for each in clusters for figure in ("precision", "coverage"))
    return weakest >= LEAST and len({each["headline"] for each in clusters}) == len(clusters)


verdicts = [is_clear(Path(sys.argv[1], "real", name)) for name in TABLES]
sys.exit(not all(verdicts))
