#!/bin/bash
# One MPI job over several nodes, which requeues itself before its time limit until it is done.
#
#     sbatch jobs/mpi.sbatch run coverage --replicates 1000000 -o coverage.h5
#
# The arguments are those of hpcsimmap. Follow it with analyse.sbatch, which merges the parts.
#
#SBATCH --job-name=hpcsimmap
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --mem-per-cpu=500M
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Load your modules and activate the Python environment here.

# pmi2 suits MPICH and Intel MPI. For Open MPI, export SLURM_MPI_TYPE=pmix and MPI4PY_MPIABI=openmpi.
srun --mpi="${SLURM_MPI_TYPE:-pmi2}" --kill-on-bad-exit hpcsimmap "$@" --defer-merge &
step=$!

# A signal ends the first wait early; the second lasts until the ranks have saved.
out_of_time=
trap 'out_of_time=yes; kill -USR1 $step' USR1
wait $step
status=$?
if [ "$out_of_time" ]; then
    wait $step
    status=$?
    [ $status -eq 0 ] || scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
