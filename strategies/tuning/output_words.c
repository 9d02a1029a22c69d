#include "strategies/tuning/output_words.h"

#include "base/hash.h"
#include "base/table.h"

#include <string.h>

static const struct {
    unsigned kind;
    const char *words;
} vocabulary[] = {
    {WORD_UNIT, "s ms us ns \xc2\xb5s sec msec usec nsec second millisecond microsecond nanosecond "
                "minute hour day cycle tick kb mb gb tb kib mib gib tib kbyte mbyte gbyte flop "
                "kflop mflop gflop tflop mop gop gup mup mlup glup mhz ghz kbp mbp gbp fps"},
    {WORD_TIME,
     "time timing timer elapsed took take wall walltime wallclock wtime runtime cputime "
     "clocktime executiontime clock cpu duration second sec ms performance speed speedup "
     "throughput bandwidth latency flop mflop gflop tflop gup remaining eta spent "
     "overhead imbalance efficiency profile breakdown"},
    {WORD_MEMORY, "memory mem ram rss maxrs vmrs vmhwm heap"},
    {WORD_SYSTEM, "pid ppid tid host hostname machine job jobid date timestamp schedule affinity "
                  "binding bound policy omp ompi malloc glibc cpuset"},
    {WORD_DATE,
     "jan feb mar apr may jun jul aug sep oct nov dec january february march april june "
     "july august september october november december mon tue wed thu fri sat sun monday "
     "tuesday wednesday thursday friday saturday sunday utc gmt cet cest est edt pst pdt"},
    {WORD_WORKER, "thread nthread numthread nt ntomp rank nrank proc nproc np proces processe "
                  "processor core cpu task ntask worker nworker node pe npe mpi openmp team socket "
                  "histogram"},
    {WORD_SHARE,
     "nlocal ghost nghost halo neigh fullngh subdomain decomposition parallelization stick"},
    {WORD_PART, "local each chunk division distribution partition"},
    {WORD_WORK, "sample trial event historie walker draw dart throw"},
    {WORD_ERROR, "error err residual resid residuum drift deviation difference diff accuracy norm"},
    {WORD_VERDICT, "pas passed fail failed failure succes successful unsuccessful converged "
                   "diverged ok valid invalid correct incorrect wrong nan inf"},
    {WORD_REMARK, "warning note notice hint info"},
    {WORD_VAGUE, "rate call in after real user sys"},
    {WORD_FILLER, "of is was at the a about approx used taken num number id"},
};

/* Keys are the words' hashes, and the values point to their kinds. */
static struct table kinds;

__attribute__((destructor)) static void forget(void)
{
    table_free_values(&kinds);
}

static void learn(void)
{
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++) {
        char *words = xstrdup(vocabulary[i].words);
        for (char *rest = words, *word; (word = strsep(&rest, " "));)
            *(unsigned *)table_ensure(&kinds, hash_text(0, word), sizeof(unsigned)) |=
                vocabulary[i].kind;
        free(words);
    }
}

unsigned output_word_kind(const char *word)
{
    if (!kinds.entries.count)
        learn();
    const unsigned *kind = table_get(&kinds, hash_text(0, word));
    return kind ? *kind : 0;
}
