#!/bin/bash
# Merges a result and writes its summary and report beside it, on one core.
#
#     sbatch --dependency=afterok:JOB jobs/analyse.sbatch coverage.h5            after mpi.sbatch
#     sbatch --dependency=afterany:JOB jobs/analyse.sbatch coverage.h5 shards    after array.sbatch
#
# If shards are missing, unfinished or of another job, this fails and its log names them.
#
#SBATCH --job-name=hpcsimmap-analyse
#SBATCH --ntasks=1
#SBATCH --mem=2G
#SBATCH --time=1:00:00

set -eu
result=${1:?the result file}

# Load your modules and activate the Python environment here.

if [ $# -gt 1 ]; then
    hpcsimmap merge "$2"/shard-* -o "$result"
else
    hpcsimmap merge "$result"
fi
hpcsimmap summary "$result" --json > "${result%.h5}.json"
hpcsimmap report "$result" -o "${result%.h5}.html"
