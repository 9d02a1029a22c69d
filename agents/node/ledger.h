/* A process's values for the whole run so far. Those that have changed go out with the next report.
 * Place 0 is the process itself. An attribute's name must outlive the process.
 *
 * A function that has no value of an attribute has 0 if its process has one, and is otherwise
 * unknown. So what is added at call paths is also added, if only as 0, at place 0. */
#pragma once

#include "agents/node/agent.h"

/* The record that will be sent, for the caller to change. A new one is 0, from the census. */
struct wire_value *ledger_entry(struct process *process, uint64_t place, const char *attribute);

bool ledger_has(const struct process *process, uint64_t place, const char *attribute);
/* 0 if it has none. */
double ledger_get(const struct process *process, uint64_t place, const char *attribute);
void ledger_add(struct process *process, uint64_t place, const char *attribute, double amount);
void ledger_set(struct process *process, uint64_t place, const char *attribute, double value);
/* For an attribute of which the largest value counts, also among addresses and ranks. */
void ledger_raise(struct process *process, uint64_t place, const char *attribute, double value);
/* Copies the text. Among addresses and ranks, the text with the greatest weight counts. */
void ledger_text(struct process *process, uint64_t place, const char *attribute, const char *text,
                 double weight);

/* Adds the seconds and the variance to those of the share. */
void ledger_share(struct process *process, struct wire_share share);

/* Takes all that it has added to the pool out again. */
void ledger_withdraw(struct agent *agent, struct process *process);

void ledger_report(struct agent *agent, struct process *process);
void ledger_free(struct process *process);
