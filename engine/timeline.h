/* Within engine/: the agents' pieces for a trace, which wait in a file until the run is over. */
#pragma once

#include "agents/wire/timeline.h"
#include "engine/model.h"

#include <stdio.h>

struct spool {
    FILE *file;
    struct table processes; /* lists of the offsets of their pieces */
};

typedef VEC(off_t) offset_list;

/* The process's pieces; NULL if it has none. */
const offset_list *spool_pieces(const struct spool *spool, const struct process *process);

/* Reads a piece if it is of that kind, and returns its items, which the caller frees; else NULL. */
void *spool_read(const struct spool *spool, off_t offset, enum piece_kind kind,
                 struct piece_head *head);

/* timeline_otf2.c: writes one step as an archive in the folder. */
int timeline_write(const struct spool *spool, struct model *model, const struct step *step,
                   const char *folder, struct error *error);
