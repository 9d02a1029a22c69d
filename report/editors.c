/* Findings that editors jump to: as a compiler's messages, and as SARIF 2.1.0. */
#include "base/version.h"
#include "report/account.h"
#include "report/document.h"
#include "report/summary.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define set json_object_set_new
#define append json_array_append_new

static bool has_line(const struct db_place *place)
{
    return place && place->path && place->line > 0;
}

static const char *message_of(struct words *words, const struct db_finding *finding)
{
    const char *advice = words_advice(words, finding);
    return words_format(words, "%s: %s at %s%s%s%s",
                        db_find_hypothesis(words->snapshot, finding->hypothesis)->property,
                        words_cost(words, finding->severity, finding->seconds),
                        words_where(words, finding), words_doubt(words, finding),
                        advice ? "; " : "", advice ? advice : "");
}

static void write_message(FILE *out, const struct db_place *place, const char *level,
                          const char *text)
{
    char *line = has_line(place) ? xprintf("%s:%d:1: %s: %s", place->path, place->line, level, text)
                                 : xprintf("sounder: %s: %s", level, text),
         *printable = page_printable(line);
    fprintf(out, "%s\n", printable);
    free(printable);
    free(line);
}

/* Without this, a run that was not measured would look like a clean one. */
static const char *caveat_of(struct words *words, const struct account *account)
{
    const char *caveat = summary_warning(words);
    if (!caveat && words->snapshot->run.state != DB_COMPLETE)
        caveat = "The run is not complete.";
    if (caveat)
        VEC_EACH (note, words->snapshot->notes)
            caveat = words_format(words, "%s %s", caveat, *note);
    if (account->kind != VERDICT_UNEXPLAINED || (summary_warning(words) && !account->large))
        return caveat;
    return words_format(words, "%s%s%s", caveat ? caveat : "", caveat ? " " : "",
                        account_sentence(words, account));
}

#define UNEXPLAINED_RULE "NotExplained"

static const char *unexplained_message(struct words *words, const struct db_figure *figure)
{
    return words_format(words, UNEXPLAINED_RULE ": %s of core time %s%s%s",
                        words_percent(words, figure->value), account_place(words, figure),
                        figure->note ? "; " : "", figure->note ? figure->note : "");
}

void report_gcc(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct words words = {.snapshot = snapshot, .options = options};
    VEC_EACH (finding, snapshot->findings) {
        const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
        write_message(out, db_find_place(snapshot, hypothesis->place),
                      finding->observation ? "note" : "warning",
                      words_format(&words, "%s [finding %" PRId64 "]", message_of(&words, finding),
                                   finding->id));
        const char *cause = words_cause(&words, finding);
        if (cause)
            write_message(out, db_find_place(snapshot, finding->cause), "note",
                          words_format(&words, "cause of %s: %s", hypothesis->property, cause));
    }
    struct account account = account_of(snapshot);
    for (size_t i = 0; account.large && i < account.places.count; i++)
        write_message(out, db_find_place(snapshot, account.places.items[i]->place), "note",
                      unexplained_message(&words, account.places.items[i]));
    const char *caveat = caveat_of(&words, &account);
    if (caveat)
        write_message(out, NULL, "warning", caveat);
    VEC_FREE(account.places);
    arena_free(&words.arena);
}

/* In SARIF, braces would be a placeholder and "[text](target)" a link. */
static json_t *plain(const char *text)
{
    char *printable = page_printable(text), *safe = xcalloc(2, strlen(printable) + 1), *end = safe;
    for (const char *c = printable; *c; c++) {
        *end++ = *c;
        if (*c == '{' || *c == '}' || (*c == ']' && c[1] == '('))
            *end++ = (char)(*c == ']' ? ' ' : *c);
    }
    json_t *message = json_pack("{ss}", "text", safe);
    free(safe);
    free(printable);
    return message;
}

static json_t *uri_of(const char *path)
{
    char *uri = xstrdup(*path == '/' ? "file://" : "");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        xappend(&uri, (*c < 0x80 && isalnum(*c)) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
    json_t *string = json_string(uri);
    free(uri);
    return string;
}

static json_t *location_of(const struct db_place *place)
{
    json_t *location = json_object();
    if (has_line(place))
        set(location, "physicalLocation",
            json_pack("{s{so}s{si}}", "artifactLocation", "uri", uri_of(place->path), "region",
                      "startLine", place->line));
    if (place && place->function)
        set(location, "logicalLocations",
            json_pack("[{soss}]", "name", document_text(place->function), "kind", "function"));
    return location;
}

static json_t *result_of(struct words *words, const struct db_finding *finding)
{
    const struct db_hypothesis *hypothesis =
        db_find_hypothesis(words->snapshot, finding->hypothesis);
    const struct db_place *place = db_find_place(words->snapshot, hypothesis->place);
    json_t *result = json_pack(
        "{sosssos{sIsososo}}", "ruleId", document_text(hypothesis->property), "level",
        finding->observation ? "note" : "warning", "message", plain(message_of(words, finding)),
        "properties", "finding", (json_int_t)finding->id, "severity",
        document_real(finding->severity), "seconds", document_real(finding->seconds), "confidence",
        document_real(finding->confidence));
    if (!isnan(finding->severity))
        set(result, "rank", json_real(fmin(fmax(100 * finding->severity, 0), 100)));
    if (place)
        set(result, "locations", json_pack("[o]", location_of(place)));
    if (finding->cause) {
        json_t *cause = location_of(db_find_place(words->snapshot, finding->cause));
        const char *text = words_cause(words, finding);
        set(cause, "message", plain(words_format(words, "cause: %s", text ? text : "unknown")));
        set(result, "relatedLocations", json_pack("[o]", cause));
    }
    return result;
}

static void add_unexplained(struct words *words, const struct account *account, json_t *rules,
                            json_t *results)
{
    append(rules, json_pack("{ssso}", "id", UNEXPLAINED_RULE, "shortDescription",
                            plain("Neither a problem nor a limit accounts for this time.")));
    VEC_EACH (figure, account->places) {
        const struct db_place *place = db_find_place(words->snapshot, (*figure)->place);
        append(results,
               json_pack("{sssssoso*}", "ruleId", UNEXPLAINED_RULE, "level", "note", "message",
                         plain(unexplained_message(words, *figure)), "locations",
                         place ? json_pack("[o]", location_of(place)) : NULL));
    }
}

void report_sarif(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    struct words words = {.snapshot = snapshot, .options = options};
    json_t *rules = json_array(), *results = json_array();
    VEC_EACH (total, snapshot->totals) {
        bool found = false;
        VEC_EACH (finding, snapshot->findings)
            found |= strcmp(db_find_hypothesis(snapshot, finding->hypothesis)->property,
                            total->property) == 0;
        if (found)
            append(rules,
                   json_pack("{soso}", "id", document_text(total->property), "shortDescription",
                             plain(total->description ? total->description : total->property)));
    }
    VEC_EACH (finding, snapshot->findings)
        append(results, result_of(&words, finding));
    struct account account = account_of(snapshot);
    if (account.large)
        add_unexplained(&words, &account, rules, results);
    const char *caveat = caveat_of(&words, &account);
    VEC_FREE(account.places);
    json_t *invocations = json_pack(
        "[{sbso*}]", "executionSuccessful", summary_is_measured(snapshot),
        "toolExecutionNotifications",
        caveat ? json_pack("[{ssso}]", "level", "warning", "message", plain(caveat)) : NULL);
    document_write(out, json_pack("{sss[{s{s{ssssso}}soso}]}", "version", "2.1.0", "runs", "tool",
                                  "driver", "name", "Sounder", "version", SOUNDER_VERSION, "rules",
                                  rules, "invocations", invocations, "results", results));
    arena_free(&words.arena);
}
