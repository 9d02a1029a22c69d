#include "agents/node/serve.h"

#include "agents/node/blame.h"
#include "agents/node/connect.h"
#include "agents/node/instruments.h"
#include "agents/node/order.h"
#include "agents/node/pool.h"
#include "agents/node/process.h"
#include "agents/node/report.h"
#include "agents/node/strays.h"
#include "agents/node/subjects.h"
#include "agents/node/vigil.h"
#include "agents/wire/contact.h"
#include "agents/wire/launcher.h"
#include "agents/wire/reach.h"
#include "base/clock.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Seconds between looks at the ranks: at rest, in a window, and while one of them blocks. */
static const double CALM_TICK = 0.04, WINDOW_TICK = 0.012, ATTENTIVE_TICK = 0.006;
static const double SETTLING = 0.05; /* how long a report waits for its window's last partners */
/* How long probes are kept waiting for an engine that is silent, and for one that is out of reach.
 */
static const double BRIEFING = 0.9, CONNECTING = 0.4;
/* A step's agent leaves so long after its last process, if the step's end has not killed it. */
static const double IDLE_LIFE = 10;
static const double STRAY_TICK = 0.06;
/* At rest, ticks grow to these as the youngest process ages; the second are a light agent's. */
static const double LONGEST_TICK = 0.1, TICK_SHARE = 0.03;
static const double LIGHT_TICK = 0.25, LIGHT_TICK_SHARE = 0.2;

enum { PINGS = 4, FIXED_POLLS = 3 };

struct server {
    struct agent agent;
    struct order *standing, *order;
    struct vigil vigil;           /* where it spools */
    double window_end, report_by; /* the second is 0 while the window is open */
    double next_tick, next_strays, started;
    double busy; /* when a process last ran */
    int pending; /* from connect_to_engine */
    int pings;
    bool reaches_out;
    bool briefed; /* the standing orders and requests, which precede the first pong, are in */
    VEC(struct pollfd) polls; /* the listener, the bell, the engine, and probes yet to greet */
};

static void ping(struct server *server)
{
    server->pings--;
    wire_put_ping(&server->agent.link, &(struct wire_ping){clock_now()});
    link_flush(&server->agent.link);
}

static void report(struct server *server)
{
    report_all(&server->agent, server->order->asked.serial);
    order_release(server->order);
    server->order = NULL;
}

/* A new order replaces one that is still running, whose report it then includes. */
static bool take_order(struct server *server, const struct wire_order *record)
{
    struct agent *agent = &server->agent;
    struct order *order = agent->program ? order_create(agent, record) : NULL;
    if (!order)
        return false;
    struct order **slot = record->standing ? &server->standing : &server->order;
    order_release(*slot);
    *slot = order;
    if (record->standing)
        return true;
    agent->closed = agent->closing ? agent->closed : clock_now();
    agent->closing = record->closing;
    processes_watch(agent, false);
    if (server->standing)
        order_pick_long(agent, server->standing);
    order_open(agent, order);
    processes_set_rate(agent, fmin(fmax(record->hertz, CENSUS_HERTZ), 10 * CENSUS_HERTZ));
    server->window_end = clock_now() + record->seconds;
    server->report_by = 0;
    if (order->patterns.count && server->pings <= 0) {
        server->pings = PINGS;
        ping(server);
    }
    return true;
}

static bool take_welcome(struct server *server, struct wire_welcome *welcome)
{
    struct agent *agent = &server->agent;
    if (agent->program || !(agent->program = asl_decode(&welcome->program, NULL)))
        return false;
    agent->node = welcome->node;
    agent->patterns = patterns_create(agent->program);
    server->pings = 2 * PINGS;
    ping(server);
    return true;
}

static bool take_record(struct server *server, enum wire_type type, struct reader frame)
{
    struct agent *agent = &server->agent;
    struct wire_welcome welcome;
    struct wire_bounds bounds;
    struct wire_pong pong;
    struct wire_order order;
    struct wire_question question;
    struct wire_answer answer;
    struct wire_request request;
    struct wire_follow follow;
    switch (type) {
    case WIRE_TYPE_welcome:
        return wire_get_welcome(frame, &welcome) && take_welcome(server, &welcome);
    case WIRE_TYPE_order:
        return wire_get_order(frame, &order) && take_order(server, &order);
    case WIRE_TYPE_question:
        return wire_get_question(frame, &question) && question_received(agent, &question);
    case WIRE_TYPE_answer:
        return wire_get_answer(frame, &answer) && answer_received(agent, &answer);
    case WIRE_TYPE_request:
        return wire_get_request(frame, &request) && agent->program &&
               instruments_request(agent, &request);
    case WIRE_TYPE_manner:
        return wire_get_manner(frame, &agent->manner);
    case WIRE_TYPE_follow:
        if (!wire_get_follow(frame, &follow))
            return false;
        pool_release(agent, follow.world, follow.rank);
        return true;
    case WIRE_TYPE_bounds:
        if (!wire_get_bounds(frame, &bounds))
            return false;
        agent->start = bounds.start;
        agent->stop = bounds.stop;
        return true;
    case WIRE_TYPE_pong:
        if (!wire_get_pong(frame, &pong))
            return false;
        timebase_align(&agent->timebase, pong.sent, pong.engine, clock_now());
        server->briefed = true;
        agent->mortal |= getenv(STEP_VARIABLE) != NULL; /* only now can a farewell be answered */
        report_confirmed(agent, pong.sent);
        if (server->pings > 0)
            ping(server);
        return true;
    default:
        return false;
    }
}

static void hear_engine(struct server *server)
{
    struct link *link = &server->agent.link;
    if (server->pending >= 0) {
        connect_finish(link, server->pending);
        server->pending = -1;
        server->polls.items[2].fd = link->socket;
        return;
    }
    link_receive(link);
    enum wire_type type;
    for (struct reader frame; link_next(link, WIRE_LIMIT, &type, &frame);)
        if (!take_record(server, type, frame))
            link->broken = true;
}

/* The probe is still waiting, so the engine hears of this before anything is started elsewhere. */
static void announce_reach(struct server *server, int probe)
{
    if (server->reaches_out || server->agent.spooling || !reach_of_process(contact_peer(probe)))
        return;
    server->reaches_out = true;
    wire_put_request(&server->agent.link, &(struct wire_request){.name = REACH_REQUEST});
    link_flush(&server->agent.link);
}

static void hear_probes(struct server *server)
{
    int connection;
    while (server->polls.items[0].revents &&
           (connection = accept4(server->polls.items[0].fd, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        VEC_PUSH(server->polls, (struct pollfd){.fd = connection, .events = POLLIN});
        announce_reach(server, connection);
    }
    size_t kept = FIXED_POLLS;
    for (size_t i = FIXED_POLLS; i < server->polls.count; i++) {
        if (process_greet(&server->agent, server->polls.items[i].fd))
            close(server->polls.items[i].fd);
        else
            server->polls.items[kept++] = server->polls.items[i];
    }
    server->polls.count = kept;
}

/* A subject's partners lead to its blames, which need a second pass. */
static void match(struct agent *agent)
{
    for (int pass = 0; pass < 2; pass++) {
        questions_serve(agent);
        subjects_settle(agent);
    }
}

static void examine(struct server *server, double now)
{
    struct agent *agent = &server->agent;
    struct order *order = server->order;
    if (server->standing)
        order_pick_long(agent, server->standing);
    if (order && !server->report_by) {
        order_pick(agent, order);
        if (now >= server->window_end) {
            order_close(agent, order);
            processes_set_rate(agent, CENSUS_HERTZ);
            server->report_by = now + (agent->closing ? 5 * questions_patience(agent) : SETTLING);
        }
    }
    match(agent);
    if (order && server->report_by &&
        (now >= server->report_by || !subjects_pending(agent, agent->closing ? NULL : order)))
        report(server);
}

static double calm_tick(const struct agent *agent, double now)
{
    double youngest = INFINITY;
    VEC_EACH (process, agent->processes)
        youngest = (*process)->ended ? youngest : fmin(youngest, now - (*process)->greeted);
    if (!isfinite(youngest) || now < agent->tapped + 2 * CALM_TICK)
        return CALM_TICK;
    return fmax(agent->manner.light ? fmin(LIGHT_TICK_SHARE * youngest, LIGHT_TICK)
                                    : fmin(TICK_SHARE * youngest, LONGEST_TICK),
                CALM_TICK);
}

static void work(struct server *server)
{
    struct agent *agent = &server->agent;
    double now = clock_now();
    bool tick = now >= server->next_tick;
    timebase_update(&agent->timebase);
    processes_watch(agent, tick);
    if (agent->program)
        examine(server, now);
    if (server->briefed) {
        if (report_farewells(agent))
            agent->attentive = now + ATTENTIVE_TICK;
        processes_retire(agent);
        if (!server->order || agent->closing) /* another node may be reporting on these waits */
            blame_report(agent);
    }
    if (now >= server->next_strays) {
        strays_search(agent);
        server->next_strays =
            now +
            fmin(fmax(STRAY_TICK, (now - server->started) / (agent->manner.light ? 4 : 10)), 2);
    }
    bool window = server->order && server->order->patterns.count;
    double period = now < agent->attentive || agent->closing ? ATTENTIVE_TICK
                    : window                                 ? WINDOW_TICK
                                                             : calm_tick(agent, now);
    if (tick) /* at random, so as not to keep step with the program */
        server->next_tick = now + period * (0.5 + drand48());
    else
        server->next_tick = fmin(server->next_tick, now + 1.5 * period);
}

static void await(struct server *server)
{
    struct link *link = &server->agent.link;
    link_flush(link);
    bool connecting = server->pending >= 0;
    server->polls.items[2].events = (short)(POLLIN | (link->out.size && !connecting ? POLLOUT : 0));
    server->polls.items[0].events =
        server->briefed || clock_now() > server->started + (connecting ? CONNECTING : BRIEFING)
            ? POLLIN
            : 0;
    double wake = server->next_tick;
    if (server->order)
        wake = fmin(wake, server->report_by ? server->report_by : server->window_end);
    poll(server->polls.items, server->polls.count, (int)ceil(1e3 * fmax(wake - clock_now(), 0)));
}

static bool step_is_over(struct server *server)
{
    const struct agent *agent = &server->agent;
    double now = clock_now();
    VEC_EACH (process, agent->processes)
        server->busy = (*process)->ended ? server->busy : now;
    return agent->mortal && !agent->spooling && !agent->closing &&
           server->polls.count == FIXED_POLLS && now > server->busy + IDLE_LIFE;
}

/* While the job runs here, its further processes are turned away at once. Without an agent, each of
 * them would start another, and wait for it. */
static void refuse_probes(struct server *server)
{
    for (size_t i = FIXED_POLLS; i < server->polls.count; i++)
        close(server->polls.items[i].fd);
    int listener = server->polls.items[0].fd;
    for (bool running = true; running;) {
        poll(&(struct pollfd){listener, POLLIN, 0}, 1, (int)(1e3 * LIGHT_TICK));
        for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
            close(connection);
        running = false;
        VEC_EACH (process, server->agent.processes)
            running |= !(*process)->ended && kill((*process)->pid, 0) == 0;
    }
}

void serve(int listener, int bell, const char *contact)
{
    struct server server = {.agent = {.objects = objects_create(),
                                      .contact = contact,
                                      .hertz = CENSUS_HERTZ,
                                      .manner.most_single = UINT64_MAX,
                                      .start = -INFINITY,
                                      .stop = INFINITY,
                                      .questions = questions_create(subjects_answer),
                                      .subjects = subjects_create()},
                            .started = clock_now(),
                            .busy = clock_now(),
                            .pending = -1};
    struct agent *agent = &server.agent;
    timebase_start(&agent->timebase);
    server.briefed = contact_spool(contact);
    if (server.briefed)
        vigil_start(&server.vigil, agent, contact);
    else
        server.pending = connect_to_engine(&agent->link, contact);
    const int descriptors[FIXED_POLLS] = {
        listener, bell, server.pending >= 0 ? server.pending : agent->link.socket};
    for (size_t i = 0; i < FIXED_POLLS; i++)
        VEC_PUSH(server.polls, (struct pollfd){.fd = descriptors[i], .events = POLLIN});

    while (!agent->link.broken && !step_is_over(&server)) {
        await(&server);
        struct signalfd_siginfo rung = {0};
        if (server.polls.items[1].revents && read(bell, &rung, sizeof rung) < 0)
            break;
        hear_probes(&server);
        if (server.polls.items[2].revents)
            hear_engine(&server);
        if (server.pings <= 0 || clock_now() >= server.next_tick) /* keep round trips short */
            work(&server);
        if (agent->spooling && !vigil_keep(&server.vigil, agent, rung.ssi_signo == SIGTERM) &&
            server.polls.count == FIXED_POLLS) {
            close(listener);
            vigil_end(agent);
            break;
        }
    }
    processes_abandon(agent);
    if (agent->spooling)
        return;
    if (agent->link.socket < 0)
        refuse_probes(&server);
    close(listener);
    connect_end(&agent->link); /* the process ends now, which frees the rest */
}
