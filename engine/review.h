/* Within engine/: a stored run that is evaluated again. */
#pragma once

#include "engine/appraisal.h"
#include "engine/offline.h"

struct review {
    struct appraisal appraisal;
    struct review_request request;
    const struct model *earlier; /* if the request names one */
};
