/* Tells a signal that was sent to us alone from one that our whole process group got. A small
 * process in the group keeps its signals pending, and is asked whether it has the same one. */
#pragma once

/* NULL if there is no process or descriptor to be had. It ends when we do. */
struct witness *witness_create(void);
void witness_destroy(struct witness *witness);

/* 1 if the group got this signal from this sender too, 0 if not, -1 if the witness is gone. It says
 * no only 50 ms after the `moment` at which we got it, since batch systems and timeout(1) signal
 * one process after the other. */
int witness_saw(struct witness *witness, int signal, int sender, double moment);
