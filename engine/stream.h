/* Evidence as one stream of records: what a reader of other tools' data gives, and the database
 * keeps. */
#pragma once

#include "asl/program.h"
#include "engine/frames.h"

/* Takes in a stream. What it has of patterns that the program defines otherwise is left out. */
int stream_read(struct evidence *evidence, struct frames *frames, const struct asl_program *program,
                struct reader stream, struct error *error);

/* The stream needs neither the binaries nor that program to be read. */
struct bytes stream_write(const struct evidence *evidence, struct frames *frames,
                          const struct asl_program *program);
