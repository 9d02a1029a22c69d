#include "agents/node/spells.h"

bool spells_next(const struct process *process, struct spell_cursor *cursor,
                 struct thread_spell *spell)
{
    const struct shared_threads *threads = &process->shared->threads;
    for (; cursor->position < threads->spell_head; cursor->position++, cursor->lost++) {
        const struct thread_spell *shared = &threads->spells[cursor->position % THREAD_SPELLS];
        uint64_t number = shared->number;
        if (number <= cursor->position && !process->ended &&
            threads->spell_head - cursor->position < THREAD_SPELLS / 2)
            return false; /* it is being written */
        *spell = (struct thread_spell){
            .meter = shared->meter, .construct = shared->construct, .stint = shared->stint};
        atomic_thread_fence(memory_order_acquire);
        if (number == cursor->position + 1 && shared->number == number && spell->meter < METERS) {
            cursor->position++;
            return true;
        }
    }
    return false;
}
