/* Simulates the agents of a large run towards the engine that has started it:
 *   many_agents AGENTS RANKS SITES ROUNDS
 * Every round is a second of a made-up program, in which every value of every rank changes. One
 * rank computes longer than all others. A round is timed from the engine's order until it has taken
 * in all reports, evaluated, stored and planned, and listens again. */
#include "agents/wire/calls.h"
#include "agents/wire/contact.h"
#include "agents/wire/pooling.h"
#include "agents/wire/shared.h"
#include "agents/wire/wire.h"
#include "asl/program.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/vec.h"

#include <arpa/inet.h>
#include <poll.h>

enum { WORLD = 1, PATHS = 100, FIRST_PATH = 1 << 20, COLLECTIVES = 64 };

static const double MPI_SHARE = 0.4, BUSIEST_MPI_SHARE = 0.1;
static const char *const ATTRIBUTES[] = {
    "time",           "calls",        "transfers",       "bytes",
    "bytes_opposite", "bytes_sent",   "bytes_delivered", "failed_polls",
    "polling_time",   "time_in_team", "team_idle_time"};
static const double EACH_SECOND[] = {0, 100, 100, 1e6, 1e6, 1e6, 1e6, 0, 0, 0, 0};

struct agent {
    struct link link;
    uint64_t first; /* rank */
    bool *single;
    int seconds;
    /* What the engine has of the pool: its ranks, and their seconds in all and in MPI. */
    struct amounts {
        double ranks, seconds, mpi;
    } sent;
};

static struct {
    uint64_t agents, ranks, sites, rounds;
    struct agent *all;
    struct asl_program *program;
    struct wire_manner manner;
    uint64_t busiest, serial, timed, pongs, asked, answered;
    double ordered;
    bool ended;
} run;

static double mpi_share(uint64_t rank)
{
    return rank == run.busiest ? BUSIEST_MPI_SHARE : MPI_SHARE;
}

/* Sites get less time the later they come, as real ones do. */
static double site_value(size_t attribute, uint64_t site, struct amounts amounts)
{
    double sites = (double)run.sites;
    return attribute ? EACH_SECOND[attribute] * amounts.seconds
                     : amounts.mpi * 2 * (sites + 1 - (double)site) / (sites * (sites + 1));
}

static void tell_places(struct agent *agent)
{
    for (uint64_t i = 1; i <= run.sites + PATHS; i++) {
        bool site = i <= run.sites;
        char function[32];
        snprintf(function, sizeof function, "step_%d", (int)i);
        wire_put_place(&agent->link,
                       &(struct wire_place){.key = site ? i : FIRST_PATH + i - run.sites,
                                            .class = site ? "MpiSite" : NULL,
                                            .call = site ? "MPI_Allreduce" : NULL,
                                            .kind = KIND_Group,
                                            .function = function,
                                            .path = "simulated.c",
                                            .line = i});
    }
}

static void put_value(struct agent *agent, uint64_t rank, uint64_t place, const char *name,
                      double value)
{
    wire_put_value(&agent->link, &(struct wire_value){rank, place, name, value, CENSUS_EXPERIMENT,
                                                      .coverage = 1});
}

static void examine(struct agent *agent, uint64_t rank, struct wire_order order, struct amounts own)
{
    for (struct reader places = order.places; places.size;) {
        uint64_t site = reader_uint(&places);
        for (struct reader patterns = order.patterns; patterns.size;) {
            const char *name = run.program->patterns[reader_uint(&patterns)].name;
            bool waits = strcmp(name, "collective_wait") == 0 && rank != run.busiest;
            wire_put_value(
                &agent->link,
                &(struct wire_value){rank, site, name, waits ? 0.75 * site_value(0, site, own) : 0,
                                     order.experiment, .coverage = 0.1, .calls = COLLECTIVES});
        }
    }
    for (uint64_t i = 1; order.patterns.size && i <= COLLECTIVES; i++, run.asked += !order.closing)
        wire_put_question(&agent->link,
                          &(struct wire_question){WORLD, NO_RANK, .ticket = order.closing,
                                                  .topic = order.serial * COLLECTIVES + i,
                                                  .size = run.agents * run.ranks,
                                                  .body = {(const uint8_t[48]){0}, 48, false}});
}

static void report_rank(struct agent *agent, uint64_t rank, struct wire_order order)
{
    struct amounts own = {1, agent->seconds, agent->seconds * mpi_share(rank)};
    wire_put_process(&agent->link,
                     &(struct wire_process){rank, "simulated", WORLD, rank, run.agents * run.ranks,
                                            order.closing ? PHASE_FINALIZED : PHASE_RANK,
                                            order.closing, .lifetime = own.seconds,
                                            .cpu_seconds = own.seconds, .threads = 1});
    for (uint64_t site = 1; site <= run.sites; site++)
        for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++)
            put_value(agent, rank, site, ATTRIBUTES[i], site_value(i, site, own));
    for (uint64_t path = 1; path <= PATHS; path++)
        put_value(agent, rank, FIRST_PATH + path, "time", (own.seconds - own.mpi) / PATHS);
    examine(agent, rank, order, own);
}

static void report_sums(struct agent *agent, struct amounts now)
{
    struct amounts more = {now.ranks - agent->sent.ranks, now.seconds - agent->sent.seconds,
                           now.mpi - agent->sent.mpi};
    struct bytes entries = {0};
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        entries.size = 0;
        for (uint64_t k = 1; k <= run.sites + (i ? 0 : PATHS); k++) {
            bytes_put_uint(&entries, k <= run.sites ? k : FIRST_PATH + k - run.sites);
            bytes_put_real(&entries, k <= run.sites ? site_value(i, k, more)
                                                    : (more.seconds - more.mpi) / PATHS);
            bytes_put_int(&entries, (int64_t)more.ranks);
        }
        wire_put_sums(&agent->link,
                      &(struct wire_sums){WORLD, ATTRIBUTES[i], .entries = wire_blob(&entries)});
    }
    bytes_free(&entries);
    agent->sent = now;
}

static void report(struct agent *agent, struct wire_order order)
{
    struct bytes members = {0};
    agent->seconds += !order.closing;
    struct amounts pooled = {0};
    struct wire_pool pool = {WORLD,
                             run.agents * run.ranks,
                             run.manner.sample,
                             "simulated",
                             run.ranks,
                             .least_computing = agent->seconds * (1 - MPI_SHARE)};
    for (uint64_t rank = agent->first; rank < agent->first + run.ranks; rank++) {
        double computing = agent->seconds * (1 - mpi_share(rank));
        pool.computing += computing;
        if (!agent->sent.ranks)
            bytes_put_uint(&members, rank);
        if (agent->single[rank - agent->first]) {
            report_rank(agent, rank, order);
            continue;
        }
        pooled = (struct amounts){pooled.ranks + 1, pooled.seconds + agent->seconds,
                                  pooled.mpi + agent->seconds - computing};
        pool.busiest = computing > pool.most ? rank : pool.busiest;
        pool.most = computing > pool.most ? computing : pool.most;
    }
    pool.pooled = (uint64_t)pooled.ranks;
    pool.running = order.closing ? 0 : pool.pooled;
    pool.lifetime = pool.core_time = pool.cpu_seconds = pooled.seconds;
    pool.least = pool.least_computing;
    pool.members = wire_blob(&members);
    wire_put_pool(&agent->link, &pool);
    bytes_free(&members);
    report_sums(agent, pooled);
    wire_put_done(&agent->link, &(struct wire_done){.serial = order.serial});
    wire_put_ping(&agent->link, &(struct wire_ping){(double)order.serial});
}

/* Once the engine has answered the pings behind all reports, it answers one more only when it has
 * nothing else to do. */
static void take_pong(struct wire_pong pong)
{
    if (pong.sent == (double)run.serial && ++run.pongs == run.agents)
        wire_put_ping(&run.all->link, &(struct wire_ping){-1});
    if (pong.sent < 0 && !run.ended) {
        printf("round %f\n", clock_now() - run.ordered);
        run.timed++;
    }
}

static void take_manner(struct agent *agent)
{
    for (uint64_t i = 0; i < run.ranks; i++)
        agent->single[i] =
            !(agent->first + i) ||
            pooling_samples(agent->first + i, run.agents * run.ranks, run.manner.sample);
    tell_places(agent);
}

static void take(struct agent *agent, enum wire_type type, struct reader frame)
{
    struct wire_welcome welcome;
    struct wire_order order;
    struct wire_follow follow;
    struct wire_question question;
    struct wire_answer answer;
    struct wire_pong pong;
    if (type == WIRE_TYPE_welcome && !run.program && wire_get_welcome(frame, &welcome))
        run.program = asl_decode(&welcome.program, NULL);
    if (type == WIRE_TYPE_manner && wire_get_manner(frame, &run.manner))
        take_manner(agent);
    if (type == WIRE_TYPE_follow && wire_get_follow(frame, &follow) &&
        follow.rank - agent->first < run.ranks)
        agent->single[follow.rank - agent->first] = true;
    if (type == WIRE_TYPE_question && wire_get_question(frame, &question))
        wire_put_answer(&agent->link,
                        &(struct wire_answer){question.node, question.ticket, run.ranks,
                                              (double)agent->first, false, question.body});
    if (type == WIRE_TYPE_answer && wire_get_answer(frame, &answer))
        run.answered += !answer.ticket && answer.found == run.agents * run.ranks;
    if (type == WIRE_TYPE_pong && wire_get_pong(frame, &pong))
        take_pong(pong);
    if (type != WIRE_TYPE_order || !wire_get_order(frame, &order) || order.standing)
        return;
    if (order.serial != run.serial) {
        run.serial = order.serial;
        run.ordered = clock_now();
        run.pongs = 0;
    }
    report(agent, order);
}

static void connect_all(char *contact)
{
    const char *fields[CONTACT_ADDRESS];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&contact, ",");
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port =
                                      htons((uint16_t)strtol(fields[CONTACT_PORT], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    for (uint64_t i = 0; i < run.agents; i++) {
        struct agent *agent = &run.all[i];
        *agent = (struct agent){.link.socket = socket(AF_INET, SOCK_STREAM, 0),
                                .first = i * run.ranks,
                                .single = xcalloc(run.ranks, sizeof(bool))};
        if (connect(agent->link.socket, (struct sockaddr *)&address, sizeof address) != 0)
            _exit(1);
        char host[32];
        snprintf(host, sizeof host, "node%d", (int)i);
        link_tune(&agent->link);
        wire_put_hello(&agent->link,
                       &(struct wire_hello){WIRE_VERSION, fields[CONTACT_SECRET], host});
        link_flush(&agent->link);
    }
}

/* Returns how many are still connected. */
static size_t serve(struct pollfd *polls)
{
    size_t open = 0;
    for (uint64_t i = 0; i < run.agents; i++) {
        struct link *link = &run.all[i].link;
        link_flush(link);
        if (link->broken)
            link_close(link);
        polls[i] =
            (struct pollfd){link->socket, (short)(POLLIN | (link->out.size ? POLLOUT : 0)), 0};
        open += !link->broken;
    }
    poll(polls, run.agents, open ? -1 : 0);
    for (uint64_t i = 0; i < run.agents; i++) {
        struct link *link = &run.all[i].link;
        enum wire_type type;
        if (polls[i].revents)
            link_receive(link);
        for (struct reader frame; polls[i].revents && link_next(link, WIRE_LIMIT, &type, &frame);)
            take(&run.all[i], type, frame);
        link_flush(link);
    }
    return open;
}

/* The command ends after the last round, and its child plays the agents on, as real ones outlive
 * it. */
int main(int argc, char **argv)
{
    uint64_t *numbers[] = {&run.agents, &run.ranks, &run.sites, &run.rounds};
    char *contact = getenv(CONTACT_VARIABLE);
    int ending[2];
    if (argc != COUNT_OF(numbers) + 1 || !contact || pipe(ending) != 0)
        return 2;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = strtoull(argv[i + 1], NULL, 10);
    bool command = fork() != 0;
    close(ending[command]);
    if (command)
        return read(ending[0], &(char){0}, 1) != 1;
    process_allow_files();
    run.busiest = run.agents * run.ranks / 2 + 1;
    run.all = xcalloc(run.agents, sizeof *run.all);
    connect_all(contact);
    struct pollfd *polls = xcalloc(run.agents, sizeof *polls);
    while (serve(polls)) {
        if (run.timed >= run.rounds && !run.ended) {
            printf("ended %f\n", clock_seconds(CLOCK_REALTIME));
            run.ended = write(ending[1], "", 1) == 1;
        }
    }
    double mpi = 0;
    for (uint64_t rank = 0; rank < run.agents * run.ranks; rank++)
        mpi += run.all->seconds * mpi_share(rank);
    printf("mpi %f\nasked %" PRIu64 "\nanswered %" PRIu64 "\nbusiest %d\n", mpi, run.asked,
           run.answered, run.all[run.busiest / run.ranks].single[run.busiest % run.ranks]);
    free(polls);
    return 0;
}
