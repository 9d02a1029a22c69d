/* What a launcher's variables tell a process. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define NODE_VARIABLE "SLURMD_NODENAME"
#define STEP_VARIABLE "SLURM_STEP_ID"
/* Hydra, the launcher of MPICH and of Intel MPI, sets it in its ranks. */
#define HYDRA_VARIABLE "MPI_LOCALNRANKS"

/* -1 unless the variable holds a count. */
static inline long launcher_number(const char *variable)
{
    const char *text = getenv(variable);
    char *end;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? number : -1;
}

struct launched {
    int rank, size; /* both 0 without a launcher */
};

static inline struct launched launcher_place(void)
{
    /* The innermost launcher decides: mpirun may start its daemons through srun. */
    static const struct {
        const char *size, *rank;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                     {"PMI_SIZE", "PMI_RANK"},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        long size = launcher_number(launchers[i].size), place = launcher_number(launchers[i].rank);
        if (size >= 0 && place >= 0)
            return (struct launched){(int)place, (int)size};
    }
    return (struct launched){0};
}
