/* Stacks of the probe's own. The program's may be a coroutine's of two kilobytes, and nothing tells
 * where it ends. So a wrapper keeps only its few variables there, and all else runs on one of
 * these. Nothing here locks or changes errno, so a signal handler may call it. */
#pragma once

enum { OWN_STACK_SIZE = 512 * 1024 };

/* The lowest address of a stack that nobody else uses, or NULL if there is no memory. */
char *own_stack_take(void);
void own_stack_release(char *stack);

/* Calls `work` on such a stack. The program's signals wait meanwhile, as its handlers may want to
 * know the stack that they run on. */
void own_stack_run(void (*work)(void *context), void *context);
