/* What the probe does about launchers: it gets itself through them, and sees through what they tell
 * their processes. */
#pragma once

enum { SLURM_VARIABLE_SIZE = 320 };

/* Where Slurm has started this process, each as NAME=VALUE, or empty if it has not. */
struct slurm_place {
    char node[SLURM_VARIABLE_SIZE], step[SLURM_VARIABLE_SIZE];
};

/* Hydra gives its ranks the variables of mpiexec, on whatever node. Its proxy has the true ones. */
void probe_find_slurm_place(struct slurm_place *place);

/* If this process is a launcher, has it pass the probe at that path on. Its arguments and variables
 * may change. */
void probe_pass_launcher(int count, char **arguments, const char *path);
