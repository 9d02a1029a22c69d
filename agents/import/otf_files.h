/* Within agents/import/: checks the files of an OTF archive, and unpacks them for libotf, which
 * cannot read compressed events. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* Makes the archive's file with that ending, such as "1a.events", readable as FOLDER/trace.ENDING.
 */
int otf_unpack(const char *stem, const char *ending, const char *folder, bool optional,
               struct error *error);
