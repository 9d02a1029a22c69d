# What stands here applies to every application.
time_limit: 30m

applications:
  - name: heat
    build: mpicc -O2 -g ../heat.c -lm -o heat
    command: mpirun -np 2 ./heat

  - name: melt
    slurm: --partition=batch --nodes=2 --ntasks-per-node=4
    modules: [openmpi, lammps]
    prepare: rm -f log.lammps
    command: srun lmp -in in.melt
    validate: grep -q 'Total wall time'
    maximize: '([0-9.]+) timesteps/s'
    repeats: 3
