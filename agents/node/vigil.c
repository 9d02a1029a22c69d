#include "agents/node/vigil.h"

#include "agents/node/report.h"
#include "agents/node/scribe.h"
#include "agents/wire/contact.h"
#include "agents/wire/job.h"
#include "base/clock.h"

#include <math.h>
#include <sys/random.h>

/* Between reports lies this share of the agent's age, within so many seconds. */
static const double PAUSE_SHARE = 0.125, SHORTEST_PAUSE = 2, LONGEST_PAUSE = 1800;
/* Seconds. On a crowded node, the process that has started the agent may be slow to greet. */
static const double IDLE_LIFE = 0.1, FIRST_GREETING = 10;
enum { MOST_SINGLE = 32, SAMPLE = 4 };

void vigil_start(struct vigil *vigil, struct agent *agent, const char *contact)
{
    struct spool_name name = {.user = geteuid(), .job = contact_job_key()};
    name.job = name.job ? name.job : strtoull(contact + strlen(WATCH_MARK), NULL, 16);
    if (getrandom(&name.agent, sizeof name.agent, GRND_NONBLOCK) != sizeof name.agent)
        name.agent = (uint64_t)getpid();
    scribe_start(&agent->link, contact_spool(contact), name);
    struct wire_job job = job_from_environment();
    wire_put_job(&agent->link, &job);

    double now = clock_now();
    timebase_align(&agent->timebase, now, clock_seconds(CLOCK_REALTIME), clock_now());
    agent->spooling = agent->mortal = true;
    agent->manner = (struct wire_manner){true, MOST_SINGLE, SAMPLE};
    *vigil = (struct vigil){now, now + SHORTEST_PAUSE, now,
                            job.deadline > 0 ? job.deadline - agent->timebase.offset : INFINITY};
}

bool vigil_keep(struct vigil *vigil, struct agent *agent, bool urgent)
{
    double now = clock_now();
    if (urgent || now >= fmin(vigil->next_report, vigil->deadline)) {
        agent->closing = urgent;
        report_all(agent, 0);
        agent->closing = false;
        wire_put_ping(&agent->link, &(struct wire_ping){clock_now()});
        vigil->deadline = now >= vigil->deadline ? INFINITY : vigil->deadline;
        vigil->next_report =
            now + fmin(fmax(PAUSE_SHARE * (now - vigil->started), SHORTEST_PAUSE), LONGEST_PAUSE);
    }
    VEC_EACH (process, agent->processes)
        vigil->busy = !(*process)->ended || (*process)->shared->awaited ? now : vigil->busy;
    return now < vigil->busy + (agent->process_count ? IDLE_LIFE : FIRST_GREETING);
}

void vigil_end(struct agent *agent)
{
    report_all(agent, 0);
    scribe_finish(&agent->link);
}
