#include "agents/lab/copy.h"

#include "base/vec.h"

#include <string.h>

enum {
    STATE_PARTS = 0xe7,  /* x87, SSE, AVX and AVX-512 */
    CONTROL_OFFSET = 24, /* of MXCSR in that state */
    /* No exceptions, and no denormal numbers, which a variant's wrong values would be slowed by. */
    FORGIVING = 0x9fc0,
    STATUS_FLAGS = 0x8d5,
    STACK_POINTER = 4,
    IF_ZERO = 4,
    ALWAYS = -1,
};

static const int PRESERVED[] = {3, 5, 12, 13, 14, 15};

struct builder {
    struct rewriter rewriter;
    ZydisEncoderOperand counter;
    resources borrowed; /* the counter's register, which the outer loops may need back */
    VEC(struct jump {
        size_t place;
        int target;
    })
    jumps;
};

static ZydisEncoderOperand general(int number)
{
    return in_numbered(ZYDIS_REGCLASS_GPR64, number);
}

static void jump_to(struct builder *builder, int condition, int target)
{
    VEC_PUSH(builder->jumps,
             (struct jump){put_jump(builder->rewriter.assembler, condition), target});
}

static int unused(resources used, int first)
{
    for (int number = first + 15; number >= first; number--)
        if (number != STACK_POINTER && !(used & RESOURCE(number)))
            return number - first;
    return -1;
}

static void swap_counter(const struct builder *builder, uint64_t *to, const uint64_t *from)
{
    PUT(builder->rewriter.assembler, MOV, at_address(to, 8), builder->counter);
    PUT(builder->rewriter.assembler, MOV, builder->counter, at_address(from, 8));
}

/* A counter in memory would chain the iterations, at six cycles each. */
static int choose_counter(const struct body *body)
{
    resources inner = 0;
    OPERATIONS_EACH (operation, body)
        inner |= operation->facts->inner ? operation->reads | operation->writes : 0;
    return unused(body->used, 0) >= 0 ? unused(body->used, 0) : unused(inner, 0);
}

static void put_prologue(struct builder *builder)
{
    struct assembler *copy = builder->rewriter.assembler;
    struct workspace *workspace = copy->workspace;
    for (size_t i = 0; i < COUNT_OF(PRESERVED); i++)
        PUT(copy, PUSH, general(PRESERVED[i]));
    PUT(copy, MOV, at_address(&workspace->stack, 8), general(STACK_POINTER));
    PUT(copy, STMXCSR, at_address(&workspace->control, 4));
    PUT(copy, MOV, in_register(ZYDIS_REGISTER_EAX), immediate(STATE_PARTS));
    PUT(copy, MOV, in_register(ZYDIS_REGISTER_EDX), immediate(0));
    PUT(copy, LEA, general(1), at_address(workspace->start.vectors, 8));
    put_bytes(copy, "\x48\x0f\xae\x29", 4); /* xrstor64 [rcx] */
    int constant = builder->rewriter.constant;
    if (constant >= 0 && builder->rewriter.body->vex)
        PUT(copy, VMOVUPS, in_numbered(ZYDIS_REGCLASS_XMM, constant),
            at_address(workspace->constant, 16));
    else if (constant >= 0)
        PUT(copy, MOVUPS, in_numbered(ZYDIS_REGCLASS_XMM, constant),
            at_address(workspace->constant, 16));
    if (builder->rewriter.recipe.whole) {
        PUT(copy, CMP, at_address(&workspace->counter, 8), immediate(1));
        PUT(copy, MOV, at_address(&workspace->counter, 8), immediate(0));
        jump_to(builder, IF_ZERO, EXIT);
    }
    PUT(copy, PUSH, at_address(&workspace->start.flags, 8));
    put_bytes(copy, "\x9d", 1); /* popfq */
    for (int i = 0; i < FIRST_VECTOR; i++)
        PUT(copy, MOV, general(i), at_address(&workspace->start.registers[i], 8));
    if (builder->borrowed)
        swap_counter(builder, &workspace->borrowed, &workspace->counter);
}

static void put_epilogue(struct builder *builder)
{
    struct assembler *copy = builder->rewriter.assembler;
    struct workspace *workspace = copy->workspace;
    if (builder->counter.type == ZYDIS_OPERAND_TYPE_REGISTER)
        PUT(copy, MOV, at_address(&workspace->counter, 8), builder->counter);
    PUT(copy, MOV, general(STACK_POINTER), at_address(&workspace->stack, 8));
    PUT(copy, LDMXCSR, at_address(&workspace->control, 4));
    if (builder->rewriter.body->vex)
        put_bytes(copy, "\xc5\xf8\x77", 3); /* vzeroupper */
    for (size_t i = COUNT_OF(PRESERVED); i-- > 0;)
        PUT(copy, POP, general(PRESERVED[i]));
    put_bytes(copy, "\xc3", 1); /* ret */
}

static void put_branch(struct builder *builder, int index)
{
    struct rewriter *rewriter = &builder->rewriter;
    const struct operation *operation = &rewriter->body->operations[index];
    int condition = operation->code.opcode & 0xf;
    if (rewriter->recipe.kind == VARIANT_PREDICTABLE && rewriter->recipe.branch == index) {
        if (rewriter->recipe.taken)
            jump_to(builder, ALWAYS, operation->jump);
    } else if (rewriter->recipe.traced) {
        size_t skip = put_jump(rewriter->assembler, condition ^ 1);
        rewrite_record(rewriter, index, true);
        jump_to(builder, ALWAYS, operation->jump);
        aim_jump(rewriter->assembler, skip, rewriter->assembler->size);
        rewrite_record(rewriter, index, false);
    } else {
        jump_to(builder, condition, operation->jump);
    }
}

static void put_operation(struct builder *builder, const struct operation *operation)
{
    struct workspace *workspace = builder->rewriter.assembler->workspace;
    bool needs_back = (operation->reads | operation->writes) & builder->borrowed;
    if (needs_back)
        swap_counter(builder, &workspace->counter, &workspace->borrowed);
    rewrite_operation(&builder->rewriter, operation);
    if (needs_back)
        swap_counter(builder, &workspace->borrowed, &workspace->counter);
}

static void put_operations(struct builder *builder, size_t *labels)
{
    struct rewriter *rewriter = &builder->rewriter;
    const struct body *body = rewriter->body;
    bool aligned = false;
    for (int i = 0; i < body->count; i++) {
        const struct operation *operation = &body->operations[i];
        if (operation->facts->inner && !aligned)
            put_alignment(rewriter->assembler);
        aligned |= operation->facts->inner;
        labels[i] = rewriter->assembler->size;
        if (i == (int)body->study->head) {
            if (!rewriter->recipe.whole) {
                PUT(rewriter->assembler, DEC, builder->counter);
                jump_to(builder, IF_ZERO, EXIT);
            }
            rewrite_head(rewriter);
        }
        if (operation_branches(operation))
            put_branch(builder, i);
        else if (operation->jump != NOWHERE)
            jump_to(builder, ALWAYS, operation->jump);
        else
            put_operation(builder, operation);
        if (operation->next == EXIT)
            jump_to(builder, ALWAYS, EXIT);
    }
}

static void fill_workspace(struct workspace *workspace, const struct capture *start)
{
    workspace->start = *start;
    workspace->start.flags &= STATUS_FLAGS;
    memcpy(workspace->start.vectors + CONTROL_OFFSET, &(uint32_t){FORGIVING}, sizeof(uint32_t));
    for (size_t i = 0; i < COUNT_OF(workspace->constant); i++) {
        workspace->constant[i] = FILLING;
        for (size_t line = 0; line < SCRATCH_LINES; line++)
            workspace->scratch[line][i] = FILLING;
    }
}

bool copy_build(struct assembler *copy, const struct body *body, const struct capture *start,
                struct recipe recipe)
{
    if (!assembler_open(copy, start->pc))
        return false;
    fill_workspace(copy->workspace, start);
    int counter = recipe.traced || recipe.counted || recipe.whole ? -1 : choose_counter(body);
    struct builder builder = {
        .rewriter = {copy, body, recipe,
                     recipe.kind == VARIANT_ARITHMETIC ? unused(body->used, FIRST_VECTOR) : -1, 0},
        .counter = counter < 0 ? at_address(&copy->workspace->counter, 8) : general(counter),
        .borrowed = counter < 0 ? 0 : RESOURCE(counter)};
    size_t *labels = xcalloc((size_t)body->count, sizeof *labels);
    put_prologue(&builder);
    jump_to(&builder, ALWAYS, body_find(body, start->pc - body->bias));
    put_operations(&builder, labels);
    VEC_EACH (jump, builder.jumps)
        aim_jump(copy, jump->place, jump->target == EXIT ? copy->size : labels[jump->target]);
    put_epilogue(&builder);
    VEC_FREE(builder.jumps);
    free(labels);
    return assembler_seal(copy);
}

uint64_t copy_run(const struct assembler *copy, uint64_t iterations)
{
    copy->workspace->counter = iterations + 1;
    ((void (*)(void))copy->code)();
    return copy->workspace->counter ? iterations + 1 - copy->workspace->counter : iterations;
}
