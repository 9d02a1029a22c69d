/* A library whose constructor starts a thread, before those of preloaded libraries run. */
#pragma once

/* Has that thread call `task`, and waits for it to end. */
void run_on_early_thread(void *(*task)(void *), void *argument);
