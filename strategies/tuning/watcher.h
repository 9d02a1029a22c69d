/* Learns from inotify which files below a folder the processes of this node read. */
#pragma once

#include "base/survey.h"

struct watcher {
    int descriptor;
    struct table folders; /* their paths, by watch */
    struct table uses;    /* by survey_key */
    bool lossy;           /* some use may have been missed */
    struct arena arena;
};

void watcher_open(struct watcher *watcher);
void watcher_close(struct watcher *watcher);

/* Watches the survey's folders too. What was used so far does not count for watcher_read_first. */
void watcher_begin(struct watcher *watcher, const char *top, const struct survey *survey);

/* Takes the events that wait at the descriptor. */
void watcher_attend(void *context);

bool watcher_read(const struct watcher *watcher, uint64_t key);

/* Whether the file was read before it was written, if that. */
bool watcher_read_first(const struct watcher *watcher, uint64_t key);
