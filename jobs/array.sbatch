#!/bin/bash
# A job as an array of one-core shards, which need no MPI and fit into gaps in the queue.
#
#     sbatch --array=1-10 jobs/array.sbatch 10 shards run coverage --replicates 1000000
#
# The arguments are the number of shards, a folder for them, and those of hpcsimmap without -o.
# To finish shards 3 and 7, submit the same line with --array=3,7. Follow it with analyse.sbatch.
#
#SBATCH --job-name=hpcsimmap-shard
#SBATCH --ntasks=1
#SBATCH --mem=500M
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append

set -eu
count=${1:?the number of shards} folder=${2:?a folder for the shards}
shard=${SLURM_ARRAY_TASK_ID:?submit with --array=1-$count}

# Load your modules and activate the Python environment here.

# With exec, the warning of the time limit goes straight to hpcsimmap, which saves and exits with 75.
exec hpcsimmap "${@:3}" --shard "$shard/$count" -o "$folder/shard-$shard.h5"
