#include "engine/objects.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { DIGITS = 9 };

struct listing {
    struct hypotheses *hypotheses;
    struct reader_state reader;
    struct asl_host host;
    VEC(int) attributes; /* of the class in hand: its numbers, truths, members and texts */
    object_taker *take;
    void *context;
};

static json_t *json_of(const struct listing *listing, struct asl_type type, struct asl_value value)
{
    if (type.kind == ASL_BOOL)
        return json_boolean(asl_true(value));
    if (type.kind != ASL_NUMBER)
        return json_string(
            asl_format(listing->hypotheses->program, type, value, listing->host.scratch));
    bool whole = value.number == trunc(value.number) && fabs(value.number) < 0x1p62;
    return whole && !type.time ? json_integer((json_int_t)value.number) : json_real(value.number);
}

/* What has to be worked out from the code is left out for small places. */
static void list_object(struct listing *listing, const char *class, struct subject subject)
{
    const struct binding *binding = listing->hypotheses->binding;
    const struct model *model = listing->hypotheses->causes.model;
    bool small = subject.place && place_time(model, subject.place) <
                                      listing->hypotheses->settings.refine * model->core_time;
    json_t *object = json_object();
    VEC_EACH (index, listing->attributes) {
        const struct asl_attribute *attribute = &binding->program->attributes[*index];
        bool costly = small && binding->fields[*index] == FIELD_COMPUTED && attribute->type.time;
        struct asl_value value =
            costly ? ASL_UNKNOWN
                   : listing->host.read(listing->host.context, subject.object, *index);
        if (value.known)
            json_object_set_new(object, attribute->name, json_of(listing, attribute->type, value));
    }
    listing->reader.readings.count = 0;
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    listing->take(listing->context, class, subject, text ? text : "{}");
    free(text);
    json_decref(object);
}

/* What follows from the findings is no evidence. */
static bool is_listed(const struct asl_attribute *attribute)
{
    return !attribute->type.set && attribute->type.kind != ASL_OBJECT &&
           !(attribute->measurement && strcmp(attribute->measurement, "findings") == 0);
}

static void list_class(struct listing *listing, int class)
{
    const struct asl_program *program = listing->hypotheses->program;
    const char *name = program->classes[class].name;
    listing->attributes.count = 0;
    for (int i = 0; i < (int)program->attribute_count; i++)
        if (asl_is_a(program, class, program->attributes[i].owner) &&
            is_listed(&program->attributes[i]))
            VEC_PUSH(listing->attributes, i);
    subject_list subjects =
        subjects_of(listing->hypotheses->binding, listing->hypotheses->causes.model, class);
    VEC_EACH (subject, subjects) {
        if ((subject->place && strcmp(subject->place->class, name) != 0) ||
            (subject->rank && subject->rank->number == POOL_RANK))
            continue;
        list_object(listing, name, *subject);
        if (subject->place && !subject->place->function)
            VEC_EACH (part, subject->place->ranks)
                if ((*part)->rank->number != POOL_RANK)
                    list_object(listing, name,
                                (struct subject){*part, 0, subject->step, *part, (*part)->rank});
    }
    VEC_FREE(subjects);
}

void objects_list(struct hypotheses *hypotheses, object_taker *take, void *context)
{
    struct listing listing = {hypotheses, hypotheses_reader(hypotheses), .take = take,
                              .context = context};
    listing.host = attributes_host(&listing.reader);
    for (int i = 0; i < (int)hypotheses->program->class_count; i++)
        list_class(&listing, i);
    VEC_FREE(listing.attributes);
    VEC_FREE(listing.reader.readings);
    table_free(&listing.reader.sets);
}
